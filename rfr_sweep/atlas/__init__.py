"""Pictures and tables of a Dataset: phase boundaries, figures, the PDF and the HTML page."""
