"""Reading a Dataset: its task, its lattice and its cells. Nothing here draws."""
