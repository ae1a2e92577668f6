"""What the processes of the fault tests run."""

import errno
import os
import resource
import signal
import sys
from contextlib import suppress
from itertools import count

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.store.parts import ArrayPart
from rfr_sweep.store.status import read_status
from rfr_sweep.store.storage import storage_at
from tests.engine.toy import sweep, toy_plan

FAILED, REFUSED, UNTOUCHED = 11, 12, 13
_CHANGES = ("os.rename", "os.link", "os.remove", "os.rmdir", "os.mkdir")


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def drive(store, options, overwrite=False):
    try:
        sweep(toy_plan(**options), store, workers=1, overwrite=overwrite)
    except (InputError, RunError) as error:
        with suppress(OSError):  # the limit on a file's size holds for this output too
            os.write(2, f"{error}\n".encode())
        sys.exit(REFUSED if isinstance(error, InputError) else FAILED)


def drive_part(store, options, index, count):
    sweep(toy_plan(**options), store, workers=1, part=ArrayPart(index, count))


def verify(store):
    read_status(storage_at(store), verify=True)


def with_fault(fault, step, function, store, *arguments):
    """Call `fault` just before the process changes the file system for the `step`th time."""
    steps = count()

    def hook(event, details):
        writes = event == "open" and details[1] == "w" and str(store) in str(details[0])
        if (writes or event in _CHANGES) and next(steps) == step:
            fault()

    sys.dont_write_bytecode = True
    sys.addaudithook(hook)
    function(store, *arguments)
    sys.exit(UNTOUCHED if next(steps) <= step else 0)


def drive_with_small_files(store, options, most_bytes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    drive(store, options)
