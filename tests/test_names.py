"""One name means one thing."""

import re
from collections import defaultdict
from pathlib import Path

import rfr_sweep as rfr

PACKAGE = Path(rfr.__file__).parent
# Each is the same thing for the paper's one block and for a list of blocks.
TWINS = {"Direction", "Equation", "Place", "State"}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in re.findall(r"^class ([A-Z]\w*)", path.read_text(encoding="utf-8"), re.M):
            homes[name].append(path.relative_to(PACKAGE).as_posix())
    shared = {name: files for name, files in homes.items() if len(files) > 1}
    assert shared.keys() == TWINS, shared
