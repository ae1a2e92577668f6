"""Usage: scripts/bench [PART] [--device cuda]. `engine` and `released` take further options."""

import argparse
import sys
from importlib import import_module

from rfr_sweep.errors import InputError


def main() -> None:
    if sys.argv[1:2] in (["engine"], ["released"]):  # these have options of their own
        import_module(f"benchmarks.{sys.argv[1]}").main(sys.argv[2:])
        return
    parser = argparse.ArgumentParser(prog="scripts/bench", description="See docs/performance.md.")
    parts = [
        "kernels",
        "models",
        "data",
        "rivals",
        "startup",
        "threads",
        "certify",
        "explorer",
        "engine",
        "reuse",
        "released",
    ]
    parser.add_argument("part", nargs="?", choices=parts, default="kernels")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    try:
        part = "gpu" if options.device == "cuda" else options.part
        import_module(f"benchmarks.{part}").main(options.repeats)
    except InputError as error:
        parser.exit(2, f"Error: {error}\n")


if __name__ == "__main__":
    main()
