"""A CSV file or a DataFrame gives the clean table's numbers, or a message that names the cause."""

import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.tables.csv_file import MOST_BYTES, MOST_COLUMNS
from rfr_sweep.tables.examples import read_examples

FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "Sale price", "b"]
)
FRAME["rooms"] = np.arange(30) % 4
X, Y = FRAME.drop(columns="Sale price").to_numpy(), FRAME["Sale price"].to_numpy()
CALL = {"activation": "relu", "psi1": 4, "lam": 0.1}


def text_of(frame=FRAME, **options):
    return frame.to_csv(**{"index": False} | options)


def with_cell(column, value):
    frame = FRAME.astype(object)
    frame.loc[5, column] = value
    return frame


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


SAME = {
    "clean": text_of(),
    "semicolons": text_of(sep=";"),
    "decimal commas": text_of(sep=";", decimal=","),
    "quoted decimal commas": text_of(decimal=","),
    "tabs": text_of(sep="\t"),
    "tabs and decimal commas": text_of(sep="\t", decimal=","),
    "spaces": text_of(sep=" "),
    "padding": text_of().replace(",", " , "),
    "all quoted": text_of(quoting=1),
    "byte-order mark": "\ufeff" + text_of(FRAME[["Sale price", "a", "b", "rooms"]]),
    "Windows": text_of(lineterminator="\r\n"),
    "old Mac": text_of(lineterminator="\r"),
    "blank rows": "\n" + text_of().replace("\n", "\n\n,,,\n  \n", 3),
    "title": "Sale price, 2024\n\n" + text_of(),
    "padded title": "Sale price;;;\n;;;\n" + text_of(sep=";", decimal=","),
    "separator hint": "sep=;\n" + text_of(sep=";"),
    "trailing separators": text_of(lineterminator=",\n"),
    "capitals": text_of().upper(),
    "index": text_of(index=True),
    "index, twice": text_of(FRAME.reset_index(names="Unnamed: 0"), index=True),
    "named index": text_of(
        FRAME.set_axis(7 * FRAME.index[::-1]), index=True, index_label="House ID"
    ),
    "text index": text_of(FRAME.set_axis([f"h{i}" for i in FRAME.index]), index=True),
}


@pytest.mark.parametrize("form", SAME)
def test_files_as_people_save_them_give_the_same_numbers(form, saved):
    examples = read_examples(saved(SAME[form]), "sale_price")
    np.testing.assert_array_equal(examples.x, X)
    np.testing.assert_array_equal(examples.y, Y)
    assert bool(examples.notes) == ("index" in form)


REFUSED = [
    (text_of(FRAME.assign(town="Leeds")), "column 'town' holds text, such as 'Leeds' in line 2"),
    ("Title\n" + text_of(with_cell("b", None)), "column 'b' has a missing value in line 8"),
    (text_of(with_cell("Sale price", "NA")), "column 'Sale price' .* 'NA', in line 7"),
    (text_of(with_cell("a", np.inf)), "column 'a' .* 'inf', in line 7"),
    (text_of(with_cell("a", "?"), sep=";").replace(".", ","), "column 'a' .*, in line 7:"),
    (text_of() + "NA,NA,NA,NA\n", "'NA', in line 32"),
    (text_of() + "1,2\n", "column 'b' has a missing value in line 32"),
    (text_of(index=True) + "Total,1,2,3,4\n", "column 1 has values.* no name"),
    (text_of(index=True, index_label="id") + "Total,1,2,3,4\n", "'Total', in line 32"),
    (text_of() + text_of(), "'a', in line 32"),
    (text_of(FRAME.assign(**{"Sale price": 3})), "target 'Sale price' is constant"),
    (text_of().replace(".", ","), "line 2 has 7 values, but the header names 4"),
    ("a\tSale price\n1,250\t3\n12,000\t4\n", "1,250 may have .* a thousands separator"),
    ("a;Sale price\n1.250;3\n12.000;4\n", "1.250 may have .* a thousands separator"),
    ("a;Sale price\n0,5;1.250\n0,7;2,5\n", "1.250"),
    (text_of().replace("Sale price", "Sale prize"), "unknown target column .* 'Sale prize'"),
    (text_of().replace("rooms", "Sale price"), "names several columns: 2 .* and 4"),
    (text_of(header=False), "line 1 holds numbers|unknown target"),
    (text_of(FRAME[["Sale price"]], index=True), "no input beside the target"),
    (text_of(FRAME[:0]), "no rows"),
    ("", "no table"),
    (text_of().encode("utf-16"), "not UTF-8"),
    (text_of().encode("utf-16-le"), "not UTF-8"),
    (text_of().replace("rooms", "pièces").encode("cp1252"), "not UTF-8"),
    ("Sale price" + ",x" * MOST_COLUMNS, "the limit is 50,000"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_cannot_be_used_is_named(text, message, saved):
    with pytest.raises(InputError, match=f"table.csv.*({message})"):
        read_examples(saved(text), "Sale price")


def test_a_row_of_numbers_is_not_taken_for_the_header(saved):
    with pytest.raises(InputError, match="line 1 holds numbers"):
        read_examples(saved(text_of(header=False)), "3")
    numbered = read_examples(saved(text_of(FRAME.set_axis(range(4), axis=1))), 1)
    np.testing.assert_array_equal(numbered.y, Y)


def test_a_file_past_the_limit_is_refused_by_its_size(saved):
    with (path := saved(text_of())).open("ab") as file:
        file.truncate(MOST_BYTES + 10**6)
    with pytest.raises(InputError, match="251 MB, and the limit is 250 MB"):
        read_examples(path, "a")


@pytest.mark.parametrize(
    ("data", "target", "message"),
    [
        (FRAME, None, "target is missing: .* a, Sale price, b, rooms"),
        (with_cell("b", pd.NA), "a", "column 'b' has a missing value in row 5"),
        (FRAME.assign(day=pd.Timestamp(0)), "a", "column 'day' holds datetime"),
        (FRAME.assign(kind=pd.Categorical(["u", "v"] * 15)), "a", "column 'kind' holds text"),
        ((X, Y), "a", "target names a column of a CSV file or a DataFrame"),
    ],
)
def test_a_bad_frame_is_refused(data, target, message):
    with pytest.raises(InputError, match=message):
        read_examples(data, target)


def test_a_measured_index_stays_an_input():
    frame = FRAME.rename(columns={"a": "body mass index", "rooms": "group id"})
    np.testing.assert_array_equal(read_examples(frame, "Sale price").x, X)


@pytest.mark.parametrize("function", [rfr.simulate, rfr.evaluate])
def test_every_function_takes_them(function, saved):
    expected = function(data=(X, Y), **CALL)
    with warnings.catch_warnings(action="error"):
        for data in (FRAME.convert_dtypes(), saved(text_of()), saved(text_of(), "table.dat")):
            xr.testing.assert_identical(function(data=data, target="SALE PRICE", **CALL), expected)
    with pytest.warns(UserWarning, match="Column 1 only labels the rows"):
        function(data=saved(text_of(index=True)), target="Sale price", **CALL)


@pytest.mark.parametrize("task", ["simulate", "evaluate"])
def test_a_spec_takes_a_file_and_a_column_whose_name_is_a_number(task, saved, store, capsys):
    saved(text_of(FRAME.rename(columns={"Sale price": "007"}), index=True))
    keys = 'activation = "relu"\npsi1 = 4\nlam = 0.1\ndata = "table.csv"\ntarget = "007"'
    stored = rfr.run(saved(f'task = "{task}"\n{keys}', "spec.toml"), store)
    xr.testing.assert_equal(stored, getattr(rfr, task)(data=(X, Y), **CALL))
    assert "only labels the rows" in capsys.readouterr().err
