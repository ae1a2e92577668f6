"""The global minimum on any curve: its intervals, their roots, and the search through them."""
