"""What becomes of each kind of column and row, alike in a file and in a DataFrame."""

import numpy as np
import pandas as pd
import pytest

import rfr_sweep as rfr
from rfr_sweep.errors import InputError

ROWS = 60
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["a", "y"])
NUMBER = np.arange(ROWS)


@pytest.fixture(params=["frame", "file"])
def read(request, tmp_path):
    def read(frame, **options):
        if request.param == "file":
            frame.to_csv(tmp_path / "table.csv", index=False)
            frame = tmp_path / "table.csv"
        return rfr.read_table(frame, target="y", **options)

    return read


def changed(column, rows, value, frame=FRAME):
    cells = frame[column].astype(object)
    cells.iloc[rows] = value
    return frame.assign(**{column: cells})


@pytest.mark.parametrize(
    ("cells", "inputs", "note"),
    [
        (["red", "Green", "blue", " RED"] * 15, np.eye(3)[[2, 1, 0, 2] * 15], "3 indicators"),
        (pd.Categorical(["u", "v"] * 30), NUMBER % 2, "1 for 'v' and 0 for 'u'"),
        (["Z\u00fcrich", "Zu\u0308rich", "Bern"] * 20, NUMBER % 3 < 2, "1 for 'z\u00fcrich'"),
        ([False, True] * 30, NUMBER % 2, "1 for 'true'"),
        (["a", "b", "4"] * 20, np.eye(3)[[1, 2, 0] * 20], "for '4', 'a', 'b'"),
        ([f"name {n % 40}" for n in NUMBER], np.empty((ROWS, 0)), "text with many values"),
        (pd.to_datetime(NUMBER % 3, unit="D"), np.empty((ROWS, 0)), "dates"),
        (["01.02.2024", "02.02.2024", None] * 20, np.empty((ROWS, 0)), "dates"),
        *[
            (pd.to_datetime(NUMBER % 3 * 40, unit="D").strftime(form), np.empty((ROWS, 0)), "dates")
            for form in ("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%b-%y", "%Y.%m.%d", "%Y%m%dT%H%M")
        ],
        (["May", "June"] * 30, 1 - NUMBER % 2, "1 for 'may'"),
        ("Leeds", np.empty((ROWS, 0)), "only one text"),
    ],
)
def test_text_becomes_indicators_or_is_left_out(cells, inputs, note, read):
    table = read(frame := FRAME.assign(c=cells))
    np.testing.assert_array_equal(table.x, np.c_[FRAME.a, inputs])
    [said] = table.notes
    assert "Column 'c'" in said and note in said
    np.testing.assert_array_equal(table.encode(frame[::-7]), table.x[::-7])


@pytest.mark.parametrize("cell", [None, "", "NA", " ? ", "n/a", np.nan, pd.NA])
def test_rows_with_a_missing_value_are_left_out_and_counted(cell, read):
    frame = changed("c", 7, cell, FRAME.assign(c=["u", "v"] * 30))
    table = read(changed("y", [2, 5], cell, changed("a", [1, 2], cell, frame)))
    clean = read(frame.drop([1, 2, 5, 7]))
    np.testing.assert_array_equal(np.c_[table.x, table.y], np.c_[clean.x, clean.y])
    assert "4 rows of 60" in table.notes[0] and "2 in 'a', 1 in 'c', 2 in 'y'" in table.notes[0]


def test_half_the_rows_may_go_and_beyond_that_the_fewest_columns_are_named(read):
    assert len(read(changed("a", slice(30), None)).y) == 30
    frame = FRAME.assign(b=1.0, c=2.0, d=np.nan)
    frame = changed("b", slice(40), None, changed("c", slice(45, 50), None, frame))
    with pytest.raises(InputError, match=r"--drop d,b \(drop=\['d', 'b'\]\), 55 are complete"):
        read(frame)
    assert len(read(frame, drop="d,b").y) == len(read(frame, drop=["D", "b"]).y) == 55


def test_all_faults_are_named_at_once(read):
    frame = FRAME.assign(b=changed("a", [3, 9], "1,040.0").a, c=np.nan)
    with pytest.raises(InputError) as caught:
        read(changed("y", 4, "about 540", frame), drop="z")
    lines = str(caught.value).splitlines()
    parts = ["to drop 'z'", "column 'b'", "'about 540'", "--drop c"]
    assert [part in line for part, line in zip(parts, lines, strict=True)] == [True] * 4
    assert lines[1].count("'1,040.0', in") == 2


@pytest.mark.parametrize(
    ("values", "code", "rows"),
    [
        (FRAME.a, -200, slice(None, None, 10)),
        (1000 + 300 * FRAME.a, -200, slice(None, None, 10)),
        (abs(FRAME.a), -1, slice(5)),
        (NUMBER % 2, 99, slice(5)),
        (FRAME.a, 9999, slice(1)),
        (FRAME.a, -200, slice(2)),
        (FRAME.a, 500, slice(6)),
        (120 + 10 * FRAME.a, 0, slice(6)),
    ],
)
@pytest.mark.parametrize("column", ["a", "y"])
def test_a_code_for_missing_is_pointed_out_and_can_be_given(values, code, rows, column, read):
    frame = FRAME.assign(**{column: values})
    assert not read(frame).notes
    frame = changed(column, rows, code, frame)
    [note] = read(frame).notes
    assert f"The value {code} " in note and f"--missing {code} (missing={code})" in note
    np.testing.assert_array_equal(read(frame, missing=code).y, frame.y[frame[column] != code])


def test_codes_side_by_side_are_each_pointed_out(read):
    notes = read(changed("a", slice(3), -999, changed("a", slice(3, 6), -998))).notes
    assert ["--missing -999 " in notes[0], "--missing -998 " in notes[1]] == [True, True]


def test_a_code_is_found_in_single_precision():
    frame = changed("a", slice(6), -99.9).astype(np.float32)
    assert len(rfr.read_table(frame, target="y", missing=-99.9).y) == ROWS - 6


@pytest.mark.parametrize(
    "columns",
    [
        {"a": 10.0 ** (NUMBER % 4)},  # doses
        {"a": np.where(NUMBER % 2, 0, 50 + FRAME.a)},  # a machine that is often off
        {"a": np.where(NUMBER % 10, 60 * NUMBER, 7300)},  # towns, and one city
        {"a": NUMBER % 12 - 1},  # degrees of frost and above
        {"a": NUMBER % 24},  # the hour
        {"a": (FRAME.a > 0) * 1, "y": FRAME.y.round()},  # equal rows by chance
        {"a": NUMBER % 4, "y": 3 * (NUMBER % 4) + (FRAME.y > 0)},  # and more where y follows a
        {"y": np.isin(NUMBER, [7, ROWS - 1]) * 1},  # the last equals the sum of the others
    ],
)
def test_ordinary_numbers_draw_no_note(columns, read):
    assert read(FRAME.assign(**columns)).notes == ()


@pytest.mark.parametrize("name", ["obs", "'OBS'", "Number", "sample", "Order", "...1"])
def test_a_name_that_may_be_a_quantity_labels_the_rows_only_if_they_are_counted(name, read):
    shuffled = np.random.default_rng(0).permutation(ROWS + 5)[:ROWS]
    assert read(FRAME.assign(**{name: shuffled})).x.shape == (ROWS, 1)
    assert read(FRAME.assign(**{name: shuffled**2})).x.shape == (ROWS, 2)


def test_a_code_for_missing_spares_the_labels_and_may_be_text(read):
    table = read(changed("a", 3, "Unknown").assign(id=NUMBER), missing=[7, "unknown", -9])
    np.testing.assert_array_equal(table.y, FRAME.y.drop(3))
    assert "No cell holds -9" in table.notes[-1]


def test_arrays_take_a_code_for_missing_too():
    x, y = changed("a", slice(6), -200)[["a"]].to_numpy(float), FRAME.y.to_numpy()
    with pytest.warns(UserWarning, match="-200 lies far from all others in column 0 of X"):
        rfr.simulate("relu", data=(x, y), psi1=2, lam=1, repeats=1)
    plans = [
        rfr.simulate.plan("relu", psi1=2, lam=1, **given)
        for given in ({"data": (x, y), "missing": -200}, {"data": (x[6:], y[6:])})
    ]
    assert plans[0].attrs == plans[1].attrs


@pytest.mark.parametrize("frame", [abs(FRAME), FRAME.assign(y=FRAME.y - FRAME.y.mean() + 0.01)])
def test_a_total_is_pointed_out(frame, read):
    [note] = read(pd.concat([frame, frame.sum().to_frame().T])).notes
    assert "is a total" in note


@pytest.mark.parametrize(
    ("name", "values", "note"),
    [
        ("year", 1950 + NUMBER + (NUMBER > 20), "counts the rows"),
        ("id", NUMBER % 59, "counts the rows"),
        ("id", (NUMBER % 59) ** 2, "may only label the rows"),
    ],
)
def test_a_counter_that_is_no_label_stays_an_input_with_a_note(name, values, note, read):
    table = read(FRAME.assign(**{name: values}))
    assert table.x.shape == (ROWS, 2) and note in table.notes[0]
    assert f"--drop {name}" in table.notes[0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [(FRAME[["y"]], r"lacks the columns \['a'\]"), (changed("a", 3, None), "'a' .* in row 3")],
)
def test_new_rows_need_every_input(rows, message):
    with pytest.raises(InputError, match=message):
        rfr.read_table(FRAME, target="y").encode(rows)
