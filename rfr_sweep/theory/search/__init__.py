"""The global minimum on any curve: its cells, their roots, and the search through them."""
