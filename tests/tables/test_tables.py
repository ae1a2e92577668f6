"""A CSV file or a DataFrame gives the clean table's numbers, or a message that names the cause."""

import gzip
import io
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import rfr_sweep as rfr
from rfr_sweep.errors import InputError
from rfr_sweep.tables.csv_file import MOST_BYTES
from rfr_sweep.tables.layout import MOST_COLUMNS

FRAME = pd.DataFrame(
    np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "Sale price", "b"]
)
FRAME["rooms"] = np.arange(30) % 4
X, Y = FRAME.drop(columns="Sale price").to_numpy(), FRAME["Sale price"].to_numpy()
GAPPED = np.delete(np.arange(1, 32), 9)
CALL = {"activation": "relu", "psi1": 4, "lam": 0.1, "scale": "global"}


def read_examples(data, target, **options):
    return rfr.read_table(data, target=target, **options)


def text_of(frame=FRAME, **options):
    return frame.to_csv(**{"index": False} | options)


def savetxt(**options):
    np.savetxt(file := io.StringIO(), FRAME, **options)
    return file.getvalue()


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
    "old Mac, under a title": "Sales\r\r" + text_of(lineterminator="\r"),
    "a title of two lines in quotes": '"Sales\nof 2024"\n' + text_of(),
    "NumPy": savetxt(header="a Sale_price b rooms"),
    "NumPy, with commas": savetxt(header="made today\na,Sale_price,b,rooms", delimiter=","),
    "NumPy, with commas below": savetxt(header="a Sale_price b rooms", delimiter=","),
    "NumPy, with commas above": savetxt(header="a, Sale_price, b, rooms"),
    "NumPy, marked with %": savetxt(header="a Sale_price b rooms", comments="% "),
    "spaces, under a title with the target": "The sale_price of a few houses\n"
    + savetxt(header="a Sale_price b rooms", comments=""),
    "aligned": FRAME.rename(columns=lambda n: n.replace(" ", "_")).to_string(
        index=False, float_format="{:.17g}".format
    ),
    "index from R": text_of(FRAME.rename(str), index=True, index_label=False, sep=" ", quoting=2),
    "index from R, with commas": text_of(index=True, index_label=False),
    "index from R, beside an id": text_of(
        FRAME.set_axis(GAPPED).reset_index(names="id"), index=True, index_label=False
    ),
    "index of fractions": text_of(FRAME.set_axis(GAPPED / 10), index=True),
    "index with a gap": text_of(FRAME.set_axis(GAPPED), index=True, index_label="row.names"),
    "serial index": text_of(FRAME.set_axis(GAPPED), index=True, index_label="Serial No."),
    "index of 19 digits": text_of(FRAME.set_axis(10**18 + GAPPED), index=True, index_label="id"),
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
    ("Title\n" + text_of(with_cell("b", "about 540")), "column 'b' .* 'about 540', in line 8"),
    ("T\r\r" + text_of(with_cell("b", "1,040.0"), lineterminator="\r"), "'1,040.0', in line 9"),
    (text_of(with_cell("Sale price", "1_2")), "column 'Sale price' .* '1_2', in line 7"),
    (text_of(with_cell("a", np.inf)), "column 'a' .* 'inf', in line 7"),
    (text_of(with_cell("a", "-"), sep=";").replace(".", ","), "line 7: .* --missing -"),
    (text_of(FRAME.assign(b=[f"${n},000" for n in range(30)])), "'.0,000', in line 2.* --drop b"),
    (text_of(with_cell("b", "1").assign(n=["x\ny"] + ["z"] * 29)) + "u,1,1,1,z", "'u', in line 33"),
    (text_of() + '1,2,3,"4\n5,6,7,8\n', "line 32 opens a quote"),
    ('"Sales\n' + text_of(), "line 1 opens a quote"),
    (text_of(FRAME.assign(b=[f"{n}%" for n in range(30)])), "'0%', in line 2.* plain numbers"),
    (text_of(FRAME.assign(b=["5%", "7%"] * 15)), "'5%', in line 2.* plain numbers"),
    (text_of(FRAME.assign(b=["-"] * 18 + list(range(12)))), "'-', in line 2.* --missing -"),
    (gzip.compress(text_of().encode()), "needs its suffix"),
    (text_of(FRAME.assign(**{"Sale price": "high"})), "target 'Sale price' holds text"),
    (text_of(FRAME.assign(b=[None] * 16 + [1] * 14)), "16 of the 30 rows .* --drop b "),
    (text_of(index=True) + "Total,1,2,3,4\n", "column 1 has values.* no name"),
    (text_of(index=True, index_label="id") + "Total,1,2,3,4\n", "'Total', in line 32"),
    (text_of() + text_of(), "'a', in line 32"),
    (text_of(index=True, index_label="id").replace(",rooms", ""), "line 2 has 5 values"),
    (text_of(FRAME.assign(**{"Sale price": 3})), "target 'Sale price' is constant"),
    (text_of().replace(".", ","), "line 2 has 7 values, but the header names 4"),
    ("a\tSale price\n1,250\t3\n12,000\t4\n", "1,250 may have .* a thousands separator"),
    ("a;Sale price\n1.250;3\n12.000;4\n", "1.250 may have .* a thousands separator"),
    ("a;Sale price\n0,5;1.250\n0,7;2,5\n", "1.250"),
    (text_of().replace("Sale price", "Sale prize"), "unknown target column .* 'Sale prize'"),
    (text_of().replace("rooms", "Sale price"), "names several columns: 2 .* and 4"),
    (text_of(header=False), "line 1 holds numbers.* --no-header"),
    (text_of(FRAME[["Sale price"]], index=True), "no input beside the target"),
    (text_of(FRAME[:0]), "no rows"),
    ("", "no table"),
    (text_of().encode("utf-16"), "not UTF-8"),
    (text_of().encode("utf-16-le"), "not UTF-8"),
    (text_of().replace("rooms", "pièces").encode("cp1252"), "not UTF-8.* --encoding"),
    ("Sale price" + ",x" * MOST_COLUMNS, "the limit is 50,000"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_cannot_be_used_is_named(text, message, saved):
    with pytest.raises(InputError, match=f"table.csv.*({message})"):
        read_examples(saved(text), "Sale price")


@pytest.mark.parametrize("target", ["3", "4", "Sale price"])
@pytest.mark.parametrize("first", [None, ["no", "yes"] * 15, [f"h{n}" for n in range(30)]])
def test_a_row_of_data_is_not_taken_for_the_header(first, target, saved):
    frame = FRAME if first is None else FRAME.set_axis(first)
    with pytest.raises(InputError, match=r"line 1 holds numbers.* --no-header \(header=False"):
        read_examples(saved(text_of(frame, header=False, index=bool(first))), target)


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"sep": "\t"}])
@pytest.mark.parametrize(
    "title", ["", "Sales\n\n", "# made today, by hand, for a test, in Leeds\n"]
)
def test_without_a_header_the_columns_are_numbered(title, form, saved):
    table = read_examples(saved(title + text_of(header=False, **form)), 1, header=False)
    np.testing.assert_array_equal(np.c_[table.x, table.y], np.c_[X, Y])


@pytest.mark.parametrize("first", ["?,?,?,1", "?,?,?,?", ",1,2,3"])
def test_a_row_of_missing_values_is_no_header(first, saved):
    with pytest.raises(InputError, match="no header, give --no-header"):
        read_examples(saved(f"{first}\n{text_of(header=False)}"), 1)


@pytest.mark.parametrize(
    ("names", "index"), [(range(4), False), (range(4), True), ([1, 2, 5, 10], True)]
)
@pytest.mark.parametrize("target", range(4))
def test_pandas_numbers_for_columns_are_a_header(names, index, target, saved):
    table = read_examples(saved(text_of(FRAME.set_axis(names, axis=1), index=index)), names[target])
    np.testing.assert_array_equal(table.x, np.delete(FRAME, target, axis=1))
    np.testing.assert_array_equal(table.y, FRAME.iloc[:, target])


def test_a_table_from_r_may_leave_its_last_cell_empty(saved):
    text = text_of(with_cell("rooms", None), index=True, index_label=False)
    np.testing.assert_array_equal(read_examples(saved(text), "Sale price").x, np.delete(X, 5, 0))


def test_an_index_in_a_parquet_file_is_not_left_out_in_silence(tmp_path):
    FRAME.set_index("a").to_parquet(tmp_path / "t.parquet")
    [note] = read_examples(tmp_path / "t.parquet", "b").notes
    assert "'a' was saved as the index" in note


def test_years_beside_a_column_of_names_are_a_header(saved):
    frame = FRAME.set_axis([1990, 2000, 2005, 2010], axis=1).rename(lambda row: f"land {row}")
    table = read_examples(saved(text_of(frame, index=True, index_label="country")), 2000)
    np.testing.assert_array_equal(np.c_[table.x, table.y], np.c_[X, Y])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_encoding_is_named(encoding, saved):
    path = saved(text_of().replace("Sale price", "Coût").encode(encoding))
    np.testing.assert_array_equal(read_examples(path, "coût", encoding=encoding).y, Y)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.bz2", "t.xz", "t.zip", "t.parquet", "t.xlsx"])
def test_other_kinds_of_file_are_read(name, tmp_path):
    frame = FRAME.assign(day=pd.date_range("2024", periods=30), new=Y > 0)
    if name == "t.xlsx":
        frame.to_excel(tmp_path / name, index=False, startrow=2, startcol=1)
    else:
        (frame.to_parquet if name == "t.parquet" else frame.to_csv)(tmp_path / name, index=False)
    table = read_examples(tmp_path / name, "Sale price")
    np.testing.assert_allclose(np.c_[table.x, table.y], np.c_[X, Y > 0, Y], rtol=1e-15)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-100])
    with pytest.raises(InputError, match=f"cannot read the data file .*{name}"):
        read_examples(tmp_path / name, "Sale price")


def test_a_package_that_is_lacking_is_named(tmp_path, monkeypatch):
    FRAME.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"not installed: .*openpyxl"):
        read_examples(tmp_path / "t.xlsx", "a")


def test_a_compressed_file_counts_by_what_it_unpacks_to(saved):
    path = saved(gzip.compress(b"1,2\n" * 250_000) * 251, "table.csv.gz")
    with pytest.raises(InputError, match="unpacks to more than the limit, 250 MB"):
        read_examples(path, "a")


def test_a_file_past_the_limit_is_refused_by_its_size(saved):
    with (path := saved(text_of())).open("ab") as file:
        file.truncate(MOST_BYTES + 10**6)
    with pytest.raises(InputError, match="251 MB, and the limit is 250 MB"):
        read_examples(path, "a")


@pytest.mark.parametrize(
    ("data", "target", "message"),
    [
        (FRAME, None, "target is missing: .* a, Sale price, b, rooms"),
        (with_cell("b", "many"), "a", "column 'b' .* 'many', in row 5"),
        (FRAME.assign(day=pd.Timestamp(0)), "day", "target 'day' holds text"),
        ((X, Y), "a", "target names a column of a CSV file or a DataFrame"),
    ],
)
def test_a_bad_frame_is_refused(data, target, message):
    with pytest.raises(InputError, match=message):
        rfr.evaluate(data=data, target=target, **CALL)


def test_a_measured_index_stays_an_input():
    frame = FRAME.rename(columns={"a": "body mass index", "rooms": "group id"})
    np.testing.assert_array_equal(read_examples(frame, "Sale price").x, X)


@pytest.mark.parametrize("function", [rfr.simulate, rfr.evaluate])
def test_every_function_takes_them(function, saved):
    expected = function(data=(X, Y), **CALL)
    with warnings.catch_warnings(action="error"):
        for data in (FRAME.convert_dtypes(), saved(text_of()), saved(text_of(sep="\t"), "t.xls")):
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


@pytest.mark.parametrize("task", ["simulate", "evaluate"])
def test_a_spec_takes_the_options_for_reading(task, saved, store):
    text = text_of(FRAME.assign(noise=Y**2, town="Liège"), header=False) + "-200,1,2,3,4,Liège"
    saved(text.encode("cp1252"))
    keys = {"target": 1, "drop": '"4,5"', "missing": -200, "encoding": 1252, "header": "false"}
    lines = [f'task = "{task}"', 'activation = "relu"', "psi1 = 4", "lam = 0.1", 'scale = "Auto"']
    lines += ['data = "table.csv"', *(f"{key} = {value}" for key, value in keys.items())]
    stored = rfr.run(saved("\n".join(lines), "spec.toml"), store, quiet=True)
    xr.testing.assert_equal(stored, getattr(rfr, task)(data=(X, Y), **CALL | {"scale": "auto"}))
    assert stored.scale in ("global", "columns")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "header must be True or False"),
        ({"header": False}, "header applies to a file"),
        ({"encoding": "klingon"}, "'klingon' is unknown"),
        ({"drop": "a"}, "'a' is the target"),
        ({"drop": "room"}, "did you mean 'rooms'"),
        ({"missing": [None]}, "missing: None is not a number"),
        ({"data": (X, Y), "target": None, "drop": 0}, "drop applies to a table"),
        ({"data": None, "target": None, "scale": None, "missing": 0}, "missing needs data"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        rfr.evaluate(**{"data": FRAME, "target": "a"} | CALL | options)
