"""Gaussian inputs with any covariance spectrum."""
