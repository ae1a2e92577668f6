"""Finite random features models, trained and measured. Nothing here knows the theory."""
