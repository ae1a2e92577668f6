"""Past a file's first lines, pandas converts those that are plain. No result may show it."""

import numpy as np
import pandas as pd
import pytest

import rfr_sweep as rfr
from rfr_sweep.errors import InputError

ROWS, ODD_ROW = 1400, 1300
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(size=(ROWS, 3)) * 10.0 ** RNG.integers(-30, 30, (ROWS, 3)))
FRAME = FRAME.set_axis(["a", "b", "y"], axis=1).assign(n=np.arange(ROWS) % 7)
FRAME = FRAME.assign(kind=["u", "v"] * (ROWS // 2), new=FRAME.a > 0)
X = np.c_[FRAME[["a", "b", "n"]], FRAME.kind == "v", FRAME.new]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode())
        return rfr.read_table(tmp_path / "table.csv", target="y", **options)

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"quoting": 1}])
def test_every_bit_is_read(form, end, read):
    table = read(FRAME.to_csv(index=False, **form).replace("\n", end))
    np.testing.assert_array_equal(np.c_[table.x, table.y], np.c_[X, FRAME.y])


@pytest.mark.parametrize(
    "cell",
    [
        *("", " ", "NA", "None", "True", "inf", "1e400", "1_0", "1d3", "1e", "0x1", "−1", "+.5"),
        *("9" * 25, "1\0", '"1"', '"1"2', '1"', '"1\n2"', '"', "1,2", ",,,,,\n1"),
    ],
)
def test_an_odd_cell_is_read_as_it_is_beside_a_blank_line(cell, read):
    """A blank line at the end takes its block off the fast path, and moves no other line."""
    lines = FRAME.to_csv(index=False).splitlines(keepends=True)
    lines[ODD_ROW] = cell + lines[ODD_ROW][lines[ODD_ROW].index(",") :]

    def outcome(text):
        try:
            table = read(text)
        except InputError as error:
            return str(error)
        return table.x.tolist(), table.y.tolist(), table.notes

    assert outcome("".join(lines)) == outcome("".join(lines) + "\n")


def test_lines_are_counted_through_blocks_of_both_kinds(read):
    """With 1,000 columns a block has some 260 lines, and a row of several straddles its end."""
    numbers = ",".join(["1"] * 998)
    header = ",".join(["text", "y", *(f"x{index}" for index in range(998))])
    rows = [f'"on\nthree\nlines",{row},{numbers}' for row in range(600)]
    rows += [f"one,{row},{numbers}" for row in range(600, 1400)]
    rows[1100] = f"one,oops,{numbers}"
    text = "\n".join([header, *rows])
    with pytest.raises(InputError, match=f"'oops', in line {2 + 3 * 600 + 500}:"):
        read(text)
    assert read(text, missing="oops").y.tolist() == [row for row in range(1400) if row != 1100]
