"""The public functions, a file each: their signatures and docstrings. Models do the work."""
