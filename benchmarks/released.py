"""How many times faster this checkout is than the released code, in alternating processes."""

import argparse
import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path
from statistics import median

from benchmarks import rows
from benchmarks.side_by_side import RELEASED, Row, Side, both_sides


def _compare(row: Row, sides: tuple[Side, Side], repeats: int) -> str:
    for side in sides:
        row.prepare(side)
    pairs = [[row.seconds(side) for side in sides] for _ in range(min(repeats, row.most_repeats))]
    before, now = (median(times) for times in zip(*pairs, strict=True))
    ratio = median(old / new for old, new in pairs)
    verdict = "aim met" if ratio >= row.aim else "floor met" if ratio >= row.floor else "MISSED"
    return (
        f"{row.name:52}{before:8.3g} s{now:8.3g} s{ratio:8.2f}×"
        f"{row.floor:6g}×{row.aim:6g}×  {verdict}"
    )


def main(arguments: list[str]) -> None:
    groups = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    parser = argparse.ArgumentParser(prog="scripts/bench released", description=__doc__)
    parser.add_argument("group", nargs="?", choices=groups, help="by default, all of them")
    parser.add_argument("--only", default="", metavar="TEXT", help="the rows with this in the name")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="tiny sizes, and no real figures")
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine")
    options = parser.parse_args(arguments)
    print(f"{'':52}{RELEASED:>10}{'now':>10}{'ratio':>9}{'floor':>7}{'aim':>7}")
    with tempfile.TemporaryDirectory() as folder:
        sides = both_sides(Path(folder), options.quick, options.processor_time)
        for group in [options.group] if options.group else groups:
            for row in import_module(f"{rows.__name__}.{group}").ROWS:
                if options.only in row.name:
                    print(_compare(row, sides, options.repeats), flush=True)
