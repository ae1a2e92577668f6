"""Which versions of a task's results a store holds, and whether this one may add to them."""

import json
from collections.abc import Mapping
from typing import Any

from rfr_sweep.api.plan import Plan
from rfr_sweep.errors import InputError

MIXED = "results_versions"  # the root attribute of a store that several versions wrote to


def versions_in(attrs: Mapping[str, Any]) -> set[int]:
    later = str(attrs.get(MIXED, "")).split(",")
    return {
        json.loads(attrs["manifest"])["results_version"],
        *map(int, filter(str.isdecimal, later)),
    }


def known_faults(attrs: Mapping[str, Any], plan: Plan) -> list[str]:
    """What has been corrected in this sweep's results since the store was begun."""
    return plan.corrections_since(min(versions_in(attrs)))


def check_resumable(attrs: Mapping[str, Any], plan: Plan, store: str) -> None:
    """For an unfinished store. A finished one is returned as it is, whatever wrote it."""
    if (latest := max(versions_in(attrs))) > plan.task.results_version:
        raise InputError(
            f"{store} has results_version {latest}, and this rfr-sweep has "
            f"{plan.task.results_version}: upgrade rfr-sweep to finish it"
        )
    if faults := known_faults(attrs, plan):
        raise InputError(
            f"{store} was begun before a wrong result was corrected ({'; '.join(faults)}), so this "
            "run cannot finish it. It stays readable as it is. Run the sweep into another store."
        )
