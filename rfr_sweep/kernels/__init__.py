"""Loops over the functions of `theory`, and their compilation."""
