"""The mathematics, as scalar, allocation-free functions that compile for a CPU or a GPU."""
