"""Loops over `theory/spectral`: given activations, the search along a curve, and the polygon's."""
