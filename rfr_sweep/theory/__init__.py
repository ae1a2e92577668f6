"""The mathematics, as scalar functions that Python runs, and that compile for a CPU or a GPU.

>>> from rfr_sweep.theory.curves.ridgeless import ridgeless_curve, ridgeless_minimum
>>> from rfr_sweep.theory.risk import Weights
>>> print(ridgeless_minimum(ridgeless_curve(2, 3), Weights(nu=1, alpha=0)).objective.round(12))
2.0
"""
