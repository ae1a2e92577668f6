"""Loops over the functions of `theory`, and their compilation."""

from typing import Literal

# The two kernels that search the paper's curves at λ > 0. They give the same bits. The scan shares
# a curve's work among its settings. The walk takes only one setting a curve, and is then faster.
Method = Literal["scan", "walk"]
