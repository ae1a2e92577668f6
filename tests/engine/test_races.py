"""Another driver acts between any two of this one's calls to the file system.

Real processes hit a given gap once in thousands of runs. Here every gap is hit, in turn.
"""

import errno
import io
import os
import shutil
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.storage import storage_at
from rfr_sweep.store.store import Store
from tests.engine.support import contents
from tests.engine.toy import sweep, toy_plan

OURS, OTHER = {"tiles": 1}, {"tiles": 1, "scale": 2.0}
CALLS = ("stat", "statvfs", "listdir", "scandir", "mkdir", "rmdir", "link", "replace", "unlink")


@contextmanager
def interrupted(store, actions):
    """Pop and call `actions[n]` just before the nth call on a path in the store."""
    steps, acting = count(), []

    def watched(function):
        def call(*arguments, **options):
            is_ours = not acting and arguments and str(arguments[0]).startswith(str(store))
            if is_ours and (action := actions.pop(next(steps), None)):
                acting.append(action)
                try:
                    action()
                finally:
                    acting.clear()
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for module, name in [(io, "open"), *((os, name) for name in CALLS)]:
            patch.setattr(module, name, watched(getattr(module, name)))
        yield


def errors_with_a_rival_in_every_gap(store, rival, before=None, first_gap=0):
    """Sweep once for each gap, and yield the error that stopped the sweep, or None."""
    for gap in count(first_gap):
        shutil.rmtree(store, ignore_errors=True)
        actions, error = {**(before or {}), gap: rival}, None
        try:
            with interrupted(store, actions):
                sweep(toy_plan(**OURS), store, workers=1)
        except (InputError, RunError) as stop:
            error = stop
        if actions and error is None:
            assert gap > 50
            return
        yield error


def test_a_rival_may_finish_the_same_sweep_at_any_moment(store, undisturbed):
    expected = undisturbed(**OURS)
    for error in errors_with_a_rival_in_every_gap(store, lambda: sweep(toy_plan(**OURS), store)):
        assert error is None
        assert contents(store) == expected


def test_a_rival_that_has_finished_may_clear_up_at_any_moment(store, undisturbed):
    def finish():
        sweep(toy_plan(**OURS), store)

    def clear_up():
        Store.find(storage_at(store)).sweep_partial_files()

    expected = undisturbed(**OURS)
    # By its third call our driver has found no store, and plans to compute all of it.
    for error in errors_with_a_rival_in_every_gap(store, clear_up, {2: finish}, first_gap=3):
        assert error is None
        assert contents(store) == expected


def test_a_rival_that_gives_up_may_remove_its_empty_folder_at_any_moment(store, undisturbed):
    def give_up():
        with suppress(OSError):
            store.rmdir()

    expected = undisturbed(**OURS)
    for error in errors_with_a_rival_in_every_gap(store, give_up, {0: store.mkdir}, first_gap=1):
        assert error is None
        assert contents(store) == expected


def test_a_rival_may_overwrite_the_store_at_any_moment(store, undisturbed):
    def overwrite():
        sweep(toy_plan(**OTHER), store, overwrite=True)

    expected = undisturbed(**OTHER)
    for error in errors_with_a_rival_in_every_gap(store, overwrite):
        assert error is None or "another sweep" in str(error) or "overwritten" in str(error)
        assert contents(store) == expected


def test_a_rival_that_starts_at_any_moment_keeps_its_coordinates(store):
    """On NFS, replacing a file breaks the reads of it that other nodes have begun."""
    inodes = {}

    def begin():
        sweep(toy_plan(**OURS), store, part=ArrayPart(1, 2))  # which has no tile
        files = [*store.glob("*/zarr.json"), *store.glob("*/sweep.json"), store / "snr/c/0"]
        inodes.update({path: path.stat().st_ino for path in files})

    for error in errors_with_a_rival_in_every_gap(store, begin):
        assert error is None
        assert inodes == {path: path.stat().st_ino for path in inodes}


def test_a_file_may_be_stale_at_any_moment(store, undisturbed):
    def go_stale():
        raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))

    expected = undisturbed(**OURS)
    for error in errors_with_a_rival_in_every_gap(store, go_stale):
        assert error is None
        assert contents(store) == expected
