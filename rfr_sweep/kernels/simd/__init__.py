"""What kernels are built from: the table of points, its lanes, and the compiled code's cache."""
