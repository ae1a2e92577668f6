import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from rfr_sweep.atlas.ticks import ticks_of
from rfr_sweep.errors import InputError
from rfr_sweep.results.axes import GAP, Axis, is_logarithmic, value_labels
from rfr_sweep.results.lattice import spread
from rfr_sweep.results.result import prepared
from rfr_sweep.results.selection import selected

NUMBERS = st.one_of(
    st.sampled_from([0, np.inf]), st.floats(-12, 6).map(lambda e: 10 ** round(e, 2))
)


def along_lam(values):
    values = np.array(values, float)
    return prepared(xr.Dataset({"t": ("lam", values)}, {"lam": values}, {"task": "optimize"}))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.geomspace(1, 2, 50), True),
        ([0, *np.geomspace(1e-4, 1, 5)], True),
        ([0.5, 1, 5, np.inf], True),
        ([0.1, 100], True),
        (np.linspace(0, 0.9, 10), False),
        (np.linspace(0.005, 5, 1000), False),
        ([0, 0.5, 1], False),
        ([0, 1e-9], False),
        ([3], False),
    ],
)
def test_the_scale_follows_the_spacing(values, expected):
    assert is_logarithmic(np.array(values, float)) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sets(NUMBERS, min_size=1, max_size=14))
def test_every_value_lies_in_its_own_slot(values):
    axis = Axis.of(along_lam(sorted(values)).dataset.lam)
    assert np.isfinite(axis.scaled(axis.edges)).all()
    assert (np.diff(axis.edges) >= 0).all()
    assert axis.slots[axis.slots != GAP].tolist() == list(range(len(values)))
    slot = np.searchsorted(axis.edges, axis.place(axis.values)) - 1
    assert axis.slots[slot].tolist() == list(range(len(values)))
    places, labels = ticks_of(axis, 5)
    assert len(set(labels)) == len(labels) > 0
    assert ((axis.edges[0] <= places) & (places <= axis.edges[-1])).all()
    assert ("∞" in labels) == (np.inf in values)


def test_close_values_get_more_digits():
    assert value_labels(along_lam([1, 1.0001, 2]).dataset.lam) == ["1", "1.0001", "2"]


def test_thinning_keeps_the_bands_and_the_ends():
    lam = along_lam([0, *np.geomspace(1e-4, 1, 9), np.inf]).dataset.lam
    assert spread(lam, 5).tolist() == [0, 1, 5, 9, 10]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["0"], [0]), (["0.0316"], [3]), (["inf", "1e-3"], [1, 5]), (["0.005:1"], [2, 3, 4])],
)
def test_selection(texts, expected):
    values = np.array([0, 1e-3, 0.01, 10**-1.5, 1, np.inf])
    assert selected(along_lam(values), {"lam": texts}).dataset.lam.values.tolist() == list(
        values[expected]
    )


@pytest.mark.parametrize("text", ["0.5", "1e-9", "nan", "5:6"])
def test_a_value_that_is_not_there_is_not_replaced(text):
    with pytest.raises(InputError, match=r"not in the store\. Nearest values: 0, 0\.1, 1"):
        selected(along_lam([0, 0.1, 1]), {"lam": [text]})
