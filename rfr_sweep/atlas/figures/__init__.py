"""The Matplotlib figures: the PDF's pages, and single phase maps."""
