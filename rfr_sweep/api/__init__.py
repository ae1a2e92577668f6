"""Arrays in, Dataset out: one module a task. Nothing here schedules or writes."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from rfr_sweep.errors import InputError, unknown_name

if TYPE_CHECKING:
    from rfr_sweep.api.plan import Plan

TASK_NAMES = ("optimize", "evaluate", "tune_ridge", "simulate", "landscape", "thresholds")


def planner(task: str) -> Callable[..., "Plan"]:
    """The function that checks the arguments of `task` and plans it, without computing."""
    if task not in TASK_NAMES:
        raise InputError(unknown_name("task", task, TASK_NAMES))
    return getattr(import_module(f"{__name__}.tasks.{task}"), task).plan
