"""Activation functions: their Gaussian moments, the named ones, and the simplest for given ones."""

from rfr_sweep.activations.activation import Activation
from rfr_sweep.activations.named import NAMES
from rfr_sweep.activations.resolve import ActivationLike, resolve_activations
from rfr_sweep.activations.simplest import simplest_activation

__all__ = ["NAMES", "Activation", "ActivationLike", "resolve_activations", "simplest_activation"]
