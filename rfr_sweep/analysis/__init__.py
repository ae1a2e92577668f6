"""From a Dataset back to its task, and on to its boundaries. Nothing here draws."""
