"""The blocks of Gaussian inputs with a covariance spectrum, at d = ∞ or with pair blocks."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import prod
from typing import Any

import numpy as np

from rfr_sweep.activations import Activation
from rfr_sweep.activations.sphere import sphere_moments
from rfr_sweep.models.blocks import BlockGroup, blocks_of, compressed, group_of
from rfr_sweep.models.risks import Lists
from rfr_sweep.spectrum import Spectrum
from rfr_sweep.tasks.axes import Spectra
from rfr_sweep.tasks.inputs import Inputs, Variables
from rfr_sweep.tasks.labelled import combinations
from rfr_sweep.theory.spectral.state import NULL_EIGENVALUE, Blocks
from rfr_sweep.variables import Arrays, Floats

_GAUSSIAN = 10**18  # a coordinate of this sphere is normal, to rounding
_MOST_KEPT = 2**15  # lists of blocks, of a few kB each. A search for lines asks for ever new ones.


class Covariance:
    def __init__(self, spectrum: Spectrum) -> None:
        self._spectrum = spectrum

    @cached_property
    def linear(self) -> BlockGroup:
        """The blocks of σ(x) = x."""
        spectrum = self._spectrum
        rho, e = spectrum.multiplicity, np.maximum(spectrum.eigenvalues, NULL_EIGENVALUE)
        shift, rank = spectrum.test_eigenvalues / e, 1 - rho[spectrum.eigenvalues == 0].sum()
        columns = {"rho": rho, "power": spectrum.signal}
        columns |= {f"test_{name}": shift * values for name, values in columns.items()} | {
            f"gradient_{name}": values / e for name, values in columns.items()
        }
        return compressed(group_of(float(rank), e=e, **columns))

    def pairs(self, d: int) -> BlockGroup:
        """The blocks of a unit of μ₂²: half of all ordered pairs, and half the diagonal again."""
        spectrum, rank = self._spectrum, self.linear.rank
        e, rho, test_rho = map(self.linear.column, ("e", "rho", "test_rho"))
        diagonal = spectrum.multiplicity / 2

        def both(values: Floats, factor: float, own: Floats) -> Floats:
            return np.append(factor * np.outer(values, values), own)

        products = np.maximum(both(e, 1, spectrum.eigenvalues**2), NULL_EIGENVALUE)
        tests = both(test_rho * e, d / 2, diagonal * spectrum.test_eigenvalues**2) / products
        sizes = both(rho, d / 2, diagonal)
        group = group_of(rank * (d * rank + 1) / 2, e=products, rho=sizes, test_rho=tests)
        return compressed(group).times(2 / (d + d / spectrum.effective_dimension(d)))

    def blocks(self, activation: Activation, d: int | None = None) -> Blocks:
        linear = self.linear.times(activation.mu1**2)
        if d is None:
            return blocks_of([linear], activation.mu_star**2)
        mu, rest = sphere_moments(activation.realisation, _GAUSSIAN, 2)
        constant = group_of(1 / d, e=d, rho=1 / d, test_rho=1 / d).times(activation.mu0**2)
        return blocks_of([linear, constant, self.pairs(d).times(mu[2] ** 2)], float(rest[2]))


class Covariances:
    """The blocks of a task's spectra and activations. Each is built when a point first needs it."""

    def __init__(self, spectra: Spectra, activations: Sequence[Activation]) -> None:
        self._spectra, self._activations = spectra, activations
        self._known: dict[tuple[Any, ...], Blocks] = {}

    def lists(self, inputs: Arrays) -> Lists:
        """Without the input `activation`, those of the first."""
        choice = [inputs[name] for name in Spectra.chosen_by if name in inputs]
        absent = np.zeros((), np.int64)
        keys, which = combinations(*choice, *(inputs.get(k, absent) for k in ("activation", "d")))
        # The keys are sorted, so those of one spectrum follow each other.
        covariance = lru_cache(1)(lambda *choice: Covariance(self._spectra.at(*choice)))
        known = self._known = self._known if len(self._known) < _MOST_KEPT else {}
        for key in keys:
            if key not in known:
                *spectrum, activation, d = key
                known[key] = covariance(*spectrum).blocks(self._activations[activation], d or None)
        return [known[key] for key in keys], which


def seconds_to_build(spectra: Spectra, inputs: Variables) -> float:
    """A point's share of the cost of its power law, where `capacity` or `source` is an axis."""
    if inputs.keys().isdisjoint(Spectra.inner_axes):
        return 0.0
    laws = Inputs({name: inputs[name] for name in Spectra.chosen_by if name in inputs})
    each = 4e-4 + 2e-7 * max(item.eigenspaces for item in spectra)
    return each * prod(laws.sizes.values()) / prod(Inputs(inputs).sizes.values())
