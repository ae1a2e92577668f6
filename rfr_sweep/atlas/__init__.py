"""Pictures of a Dataset: what to show, and the figures and the page that show it."""
