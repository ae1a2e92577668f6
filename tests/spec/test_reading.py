"""Specs as people type them."""

import json
import tracemalloc

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from rfr_sweep.errors import InputError
from rfr_sweep.spec.reading import read_spec
from rfr_sweep.store.manifest import make_manifest, to_json
from tests.engine.support import ROOT, command

CLEAN = """# ψ₁ against the noise
task = "optimize"
psi1 = [0.5, 2.0, inf]
psi2 = { log = [0.1, 100.0], num = 4 }
lam = [0.0, { log = [0.01, 1.0], num = 3 }]
snr = 5.0
f_star = 0.0
variance = 1.0
outputs = ["phase", "test_error"]
dtype = "float32"
"""
MINIMAL = {"psi1": 2, "psi2": 3, "lam": 0, "snr": 1}


@pytest.fixture
def write(tmp_path):
    def to_file(content):
        path = tmp_path / "spec.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return to_file


def meaning(source):
    spec = read_spec(source)
    return make_manifest(spec.plan, spec.dtype), to_json(spec.canonical)


def edited(old, new):
    assert old in CLEAN
    return CLEAN.replace(old, new)


def axis(name, value):
    return read_spec(MINIMAL | {"variance": 1, name: value}).plan.coords[name].values.tolist()


SAME = {
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "code page": edited("ψ₁", "é").encode("cp1252"),
    "CRLF": edited("\n", "\r\n"),
    "CR": edited("\n", "\r"),
    "no-break spaces": edited(" ", "\N{NO-BREAK SPACE}"),
    "capitals": CLEAN.upper().replace("INF", '"INF"'),
    "lambda": edited("lam", "lambda"),
    "Greek": edited("psi1", '"ψ₁"').replace("lam", '"λ"'),
    "separators": edited("psi1", "psi_1").replace("f_star", "F-Star").replace("t_e", "t e"),
    "quoted numbers": edited("5.0", '"5"').replace("4 }", '"4" }').replace("= 1.0", '= " 1e0"'),
    "quoted inf": edited("inf", '"Infinity"'),
    "integers": edited(".0,", ",").replace(".0\n", "\n").replace(".0]", "]"),
    "a float for num": edited("num = 4", "num = 4.0"),
    "negative zero": edited("0.0,", "-0.0,").replace("= 0.0", "= -0.0"),
    "unsorted": edited("[0.5, 2.0, inf]", "[inf, 0.5, 2]").replace("[0.1, 100.0]", "[100, 0.1]"),
    "repeats": edited("0.5,", "0.5, 0.5,").replace("[0.0,", "[0, 0.1, 0,"),
    "key order": "\n".join(reversed(CLEAN.splitlines())),
    "output order": edited('"phase", "test_error"', '"test_error", "phase", "phase"'),
    "defaults": edited('task = "optimize"', "tau = 1").replace("f_star = 0.0", ""),
    "cluster": CLEAN + '[Cluster]\nCores = "4"\nwalltime = 01:00:00\n',
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_another_way_to_type_it_means_the_same(write, content):
    assert meaning(write(content)) == meaning(write(CLEAN))


def test_the_recorded_spec_is_a_spec(write):
    original = meaning(write(CLEAN))
    assert meaning(json.loads(original[1])) == original


BAD = [
    (edited("snr", "srn"), "did you mean 'snr'"),
    (edited("lam", "lamda"), "did you mean 'lam'"),
    (edited("num = 4", "nun = 4"), "range of psi2: 'nun'; did you mean 'num'"),
    (edited("optimize", "optimise"), "did you mean 'optimize'"),
    (edited("test_error", "test_eror"), "did you mean 'test_error'"),
    (edited("float32", "float16"), "unknown dtype 'float16'"),
    (CLEAN + "threads = 2", "unknown key 'threads'"),
    (CLEAN + "lambda = 0", "lam is given twice, as 'lam' and as 'lambda'"),
    (CLEAN + "snr = 1\n", "line 11"),
    (edited("snr = 5.0", "snr = 5,0"), "line 6, column 8)\n  snr = 5,0"),
    (CLEAN + "tau = [1, 2", "line 11"),
    ("a = " + "[" * 5000, "not valid TOML"),
    (edited("5.0", "[]"), "snr is empty"),
    (edited("5.0", '"five"'), "snr: 'five' is not a number"),
    (edited("5.0", "true"), "snr: True is not a number"),
    (edited("5.0", "[[1, 2]]"), "snr: [1, 2] is not a number"),
    (edited("5.0", "nan"), "snr = nan is outside its allowed range, (0, inf)"),
    (edited("5.0", "1" + "0" * 400), "snr: a number is too large"),
    (edited("0.5", "-0.5"), "psi1 = -0.5 is outside its allowed range, (0, inf]"),
    (CLEAN + "alpha = { linear = [0, 2], num = 3 }", "alpha: linear = [0.0, 2.0] has an end"),
    (CLEAN + "f1 = 1", "give snr or f1, not both"),
    (edited("psi2 =", "# psi2 ="), "psi2"),
    (edited("variance = 1.0", ""), "lam > 0 needs a variance"),
    (edited("[0.01, 1.0]", "[0, 1]"), "lam: log = [0.0, 1.0] reaches or crosses 0"),
    (edited("[0.01, 1.0]", "[-2, 1]"), "not their exponents"),
    (edited("100.0", "inf"), "psi2: log = [0.1, inf] needs finite ends"),
    (edited("[0.1, 100.0]", "[1]"), "psi2: log = [1] must be two end values"),
    (edited(", num = 4", ""), "psi2: a range has num and either linear or log"),
    (edited("num = 4", "num = 0"), "psi2: num = 0 must be a whole number from 1"),
    (edited("num = 4", "num = 2.5"), "psi2: num = 2.5"),
    (CLEAN + 'device = "tpu"', "device 'tpu'"),
    (CLEAN + "cluster = 4", "cluster must be a table"),
    (CLEAN + "[cluster]\ntau = 2", "tau comes after [cluster]"),
    (CLEAN + '[cluster]\nsystem = "slrum"', "did you mean 'slurm'"),
    (CLEAN + "[cluster]\nwaltime = 5", "did you mean 'walltime'"),
    (CLEAN + "[cluster]\njobs = 0", "cluster.jobs = 0"),
    (CLEAN + "[cluster]\nmemory = 16", "cluster.memory = 16 must be a size with a unit"),
    (CLEAN + '[cluster]\njob_script_prologue = ["date"]', "would run code"),
    (CLEAN + '[cluster]\nqueue = "a\\ndate"', "cluster.queue"),
    (CLEAN + '[cluster]\nlocal_directory = "$(date)"', "cluster.local_directory"),
    (CLEAN + '[cluster]\njob_extra_directives = ["--wrap=date"]', "not a plain resource request"),
    (CLEAN + '[cluster]\njob_extra_directives = ["--qos=a --wrap=date"]', "not a plain resource"),
]


@pytest.mark.parametrize(("content", "message"), BAD, ids=[message for _, message in BAD])
def test_a_bad_spec_is_refused_by_name_before_any_work(write, store, content, message):
    result = command("run", write(content), "-o", store)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not store.exists()


LONG = {"log": [0.1, 10], "num": 10**7}


@pytest.mark.parametrize(
    "keys",
    [
        {"psi1": {"log": [0.1, 10], "num": 1e12}},
        {"psi1": range(1, 10**12)},
        {"psi1": [LONG, {"linear": [1, 2], "num": 10**7}]},
        {"psi1": np.broadcast_to(1.0, 10**12)},
        {"psi1": LONG, "psi2": LONG},
    ],
)
def test_a_spec_past_the_limits_is_refused_without_allocating(keys):
    read_spec(MINIMAL)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="the limit"):
            read_spec(MINIMAL | keys)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_a_file_that_is_too_large_missing_or_a_folder_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="4 MB"):
        read_spec(write(CLEAN + "#" * 4_000_000))
    for path in (tmp_path / "absent.toml", tmp_path):
        with pytest.raises(InputError, match="cannot read the spec"):
            read_spec(path)


def test_generated_values_are_the_ones_that_people_would_type():
    assert axis("alpha", {"linear": [0, 0.9], "num": 10}) == [i / 10 for i in range(10)]
    assert axis("lam", {"log": [1e-30, 1e9], "num": 40}) == [
        float(f"1e{i}") for i in range(-30, 10)
    ]
    assert axis("psi1", {"log": [0.125, 1024], "num": 14}) == [2.0**i for i in range(-3, 11)]
    assert axis("psi1", {"log": [3, 9], "num": 1}) == [3]


@settings(deadline=None, derandomize=True, database=None)
@given(st.floats(1e-12, 1e12), st.floats(1e-11, 1e6), st.integers(2, 300), st.booleans())
def test_a_range_keeps_its_ends_its_count_and_its_spacing(low, gap, num, is_log):
    high = low * (1 + gap)
    values = axis("psi1", {"log" if is_log else "linear": [low, high], "num": num})
    assert (values[0], values[-1], len(values)) == (low, high, num)
    expected = (np.geomspace if is_log else np.linspace)(low, high, num)
    np.testing.assert_allclose(values, expected, rtol=1e-12)


@pytest.mark.parametrize(
    "value", [(2, 1), range(1, 3), np.array([2, 1, 1]), xr.DataArray([1.0, 2], dims="psi1")]
)
def test_a_dict_takes_any_sequence(value):
    assert axis("psi1", value) == [1, 2]


def test_a_number_is_a_scalar_and_a_list_of_one_is_a_dimension():
    assert (axis("psi1", np.float32(2)), axis("psi1", [2])) == (2, [2])


def test_scattered_points_are_refused():
    with pytest.raises(InputError, match="scattered points"):
        axis("psi1", xr.DataArray([1.0, 2], dims="point"))


def test_a_simulation_keeps_its_integers_and_the_order_of_its_activations(write):
    plan = read_spec(
        write("""
        task = "Simulate"
        activation = ["Tanh", { MU1 = "1", mu_star = 0.5, name = "7" }, "relu"]
        d = { log = [10, 100], num = 3 }
        repeats = 2.0
        seed = "9007199254740993"
        psi1 = 1
        psi2 = 2
        lam = 1
        snr = 1
        """)
    ).plan
    assert plan.coords["activation"].values.tolist() == ["tanh", "7", "relu"]
    assert plan.coords["d"].values.tolist() == [10, 32, 100]
    assert (plan.sizes["repeat"], plan.attrs["seed"]) == (2, 2**53 + 1)


def test_data_is_found_beside_the_spec(write, tmp_path):
    np.savez(tmp_path / "Rows.npz", X=np.eye(20, 4), y=np.arange(20.0))
    text = 'task = "simulate"\nactivation = "relu"\npsi1 = 1\nlam = 1\ndata = "Rows.npz"'
    assert read_spec(write(text)).plan.coords["d"] == 4


def test_the_shipped_sweeps_are_what_they_say():
    quickstart, noise, slurm = (
        read_spec(ROOT / "sweeps" / f"{name}.toml")
        for name in ("quickstart", "noise", "cluster_slurm")
    )
    assert list(quickstart.plan.sizes) == ["psi1", "psi2", "lam", "snr", "tau"]
    assert quickstart.plan.points >= 1e7
    assert {"ratio", "f1", "tau"} <= set(noise.plan.sizes)
    assert (slurm.plan.points >= 1e10, slurm.cluster.system) == (True, "slurm")
