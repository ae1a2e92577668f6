"""``python -m rfr_sweep`` is the ``rfr-sweep`` command."""

from rfr_sweep.cli import main

if __name__ == "__main__":
    main(prog_name="rfr-sweep")
