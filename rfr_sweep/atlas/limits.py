"""How much an atlas reads, solves and writes, however large its store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    cells_decoded: int = 2 * 10**8  # for one output file, over all its variables
    page_bytes: int = 29 * 10**6
    page_phases: int = 10**8  # cells, of a byte each in the browser
    # Points that are solved for boundaries.csv. A store too large to search is slow to read too.
    points_for_the_store: int = 15 * 10**7
    points_for_a_part: int = 5 * 10**7
    seconds_per_point: float = 1e-7  # by a task's estimate. A slower point counts as several.
    planes_followed: int = 256  # to their special points, unless the figures show more
    panels_drawn_here: int = 23  # more are worth a second process, on a second core
