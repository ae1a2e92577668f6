"""Which part of a store an atlas searches for boundaries, and the tables that it writes of them."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Self

import pandas as pd

from rfr_sweep.atlas.arrangement import Limits
from rfr_sweep.boundary.survey import Survey
from rfr_sweep.boundary.tables import points_table
from rfr_sweep.boundary.transitions import columns, listed, search_cost, transitions
from rfr_sweep.results.lattice import Counts, Picks, cut_until, spread
from rfr_sweep.results.reading import Track
from rfr_sweep.results.result import Result

_FEWEST_SEARCHED = 32  # values of x and of y, however costly the model


@dataclass(frozen=True)
class Scope:
    result: Result
    plane: list[str]
    tabled: Picks  # for boundaries.csv
    surveyed: Picks  # for the figures' lines and special_points.csv

    @classmethod
    def of(
        cls, result: Result, plane: list[str], drawn: Picks, limits: Limits, everything: bool
    ) -> Self:
        """All the store if that is affordable, else the drawn planes, on a lattice that is."""
        if not result.phases:
            return cls(result, plane, {}, {})
        axes, seconds = result.crossable(plane), result.seconds_per_state
        weight = max(seconds / limits.seconds_per_point, 1)

        def fits(picks: Picks, most: int) -> bool:
            thinned = result.isel({dim: picks[dim] for dim in plane if dim in picks})
            return weight * search_cost(thinned, axes, picks) <= most

        def coarser(counts: Counts) -> Picks:
            return drawn | {
                d: drawn[d][spread(result.dataset[d][drawn[d]], n)] for d, n in counts.items()
            }

        def is_coarse_enough(counts: Counts) -> bool:
            is_least = max(counts.values(), default=0) <= _FEWEST_SEARCHED
            return is_least or fits(coarser(counts), limits.points_for_a_part)

        part = {dim: index for dim, index in drawn.items() if dim not in plane}
        if not fits(part, limits.points_for_a_part):
            counts = {dim: drawn[dim].size for dim in axes}
            part = coarser(cut_until(is_coarse_enough, counts, dict.fromkeys(axes, 1)))
        if not fits({}, limits.points_for_the_store):
            return cls(result, plane, {} if everything else part, part)
        planes = prod(size for dim, size in result.sizes.items() if dim not in plane)
        return cls(result, plane, {}, {} if planes <= limits.planes_followed else part)

    @property
    def has_points(self) -> bool:
        return len(self.result.crossable(self.plane)) == 2

    def survey(self, track: Track) -> Survey | None:
        if not self.result.phases:
            return None
        return Survey.of(self.result, self.plane, self.surveyed, track)

    def write_tables(self, folder: Path, survey: Survey | None, track: Track) -> None:
        result = self.result
        tables = transitions(result, result.crossable(self.plane), self.tabled, track)
        if survey is not None and (self.tabled or not self.surveyed):  # the two are the same
            tables = iter([survey.table])
        with (folder / "boundaries.csv").open("w", encoding="utf-8", newline="") as file:
            pd.DataFrame(columns=columns(result)).to_csv(file, index=False)
            for table in tables:
                listed(table, result).to_csv(file, header=False, index=False)
        if survey is not None and self.has_points:
            points_table(survey).to_csv(folder / "special_points.csv", index=False)
