"""The groups of `scripts/bench released`. Each module lists its `side_by_side.Row`s in `ROWS`."""
