"""`explore`: the explorer from Python, in a process of its own."""

import json
import os
import subprocess
import sys
from dataclasses import asdict
from html import escape
from typing import Self

from rfr_sweep.errors import InputError, RunError
from rfr_sweep.explorer.opening import Source, opening_of
from rfr_sweep.numeric import read_whole
from rfr_sweep.variables import Domain

_PORTS = Domain(0, 65535, with_low=True, with_high=True, whole=True)

# An explorer lives while its pipe is open, also if the user keeps no reference to it.
_running: set["Explorer"] = set()


class Explorer:
    """A running explorer. Its `url` holds the token. It also serves in a `with` statement."""

    def __init__(self, process: "subprocess.Popen[str]", url: str) -> None:
        self._process, self.url = process, url
        _running.add(self)

    def close(self) -> None:
        """End the server."""
        if self in _running:
            _running.remove(self)
            self._process.terminate()
            self._process.communicate()

    def wait(self) -> None:
        """Keep a script alive while the server runs. Ctrl-C ends both."""
        with self:
            self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        return (
            f'<a href="{escape(self.url)}" target="_blank" rel="noreferrer">Open the explorer</a>'
        )


def explore(
    dataset_or_spec: Source | None = None, *, port: int = 0, browser: bool = True
) -> Explorer:
    """Start a page that solves whatever is in view, print its address, and return at once.

    The server is another process, so it answers while a notebook is busy. It listens on this
    machine only, and ends with this Python.

    Parameters:
        dataset_or_spec: what gives the opening view: a result, a spec as a dict or a path, or the
            path of a store. By default it is the paper's model.
        port: the port to listen on. 0 is any free one.
        browser: whether to open the page, on a machine that has a screen.

    Returns:
        An object with the page's `url`. Its `close()` ends the server, and `wait()` keeps a script
        alive until Ctrl-C.

    >>> import rfr_sweep as rfr
    >>> with rfr.explore({"psi1": [2, 8], "psi2": [1, 5], "lam": 0, "snr": 1}, browser=False):
    ...     pass  # doctest: +ELLIPSIS
    http://127.0.0.1:.../?token=...
    """
    given = {"port": read_whole("port", port, _PORTS), "browser": bool(browser)}
    line = json.dumps(given | {"opening": asdict(opening_of(dataset_or_spec))})
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "rfr_sweep.explorer.running"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # so that interrupting a notebook's cell leaves it running
    )
    assert process.stdin and process.stdout
    print(line, file=process.stdin, flush=True)
    answer = json.loads(process.stdout.readline() or "{}")
    if "address" not in answer:
        process.communicate()
        if "error" in answer:
            raise InputError(answer["error"])
        raise RunError("the explorer's process ended as it started: its standard error says why")
    print(answer["address"], flush=True)
    return Explorer(process, answer["address"])
