"""Far outside the range in which the kernels hold, their phases are noise."""

import numpy as np
import pytest

import rfr_sweep as rfr


def test_noise_is_announced_and_no_line_is_followed_into_it_for_ever():
    widths = np.geomspace(1e-300, 1e300, 25)
    with pytest.warns(UserWarning, match="psi. has values outside .* can overflow"):
        best = rfr.optimize(psi1=[*widths, np.inf], psi2=widths, lam=0, snr=1, alpha=0.3)
    with pytest.warns(UserWarning, match="tangled"):
        assert 0 < rfr.phase_lines(best).line.nunique() < 100


@pytest.mark.filterwarnings("error::UserWarning")
def test_infinity_and_a_tiny_ridge_are_in_range():
    assert (
        rfr.optimize(psi1=[1e-9, np.inf], psi2=3, lam=1e-300, snr=1, variance=1).t.notnull().all()
    )
