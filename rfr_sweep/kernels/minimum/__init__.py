"""The global minimum on the isotropic model's curves, many points at a time."""
