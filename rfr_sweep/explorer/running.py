"""Running the server as the whole of a process: the command's, or one that `explore` starts.

As a module it reads its `opening`, `port` and `browser` as a line of JSON, and answers with a line
that has the `address` or an `error`. It ends when its standard input does, and so with its parent.
"""

import json
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable
from typing import NoReturn

from rfr_sweep.errors import InputError
from rfr_sweep.explorer.opening import Opening
from rfr_sweep.explorer.server import Server


def serve_until_stopped(server: Server, browser: bool, announce: Callable[[], None]) -> None:
    """From the moment that it calls `announce`, the process ends at once on Ctrl-C or SIGTERM."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _end)
    announce()
    # A browser inherits standard output. Whoever reads that to its end would wait for it.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if browser and _has_screen():
        address = server.address_for_one_visit()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    server.serve()


def _has_screen() -> bool:
    """On a login node Python would fall back on a text browser, which takes over the terminal."""
    return sys.platform != "linux" or any(map(os.getenv, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


def _end(*signalled: object) -> NoReturn:
    """There is nothing to save, and a normal exit would wait for a thread that is compiling."""
    os._exit(0)


def _end_with_parent() -> None:
    sys.stdin.read()
    _end()


def main() -> None:
    given = json.loads(sys.stdin.readline())
    try:
        server = Server(Opening(**given["opening"]), given["port"])
    except InputError as error:
        print(json.dumps({"error": str(error)}))
        return
    threading.Thread(target=_end_with_parent, daemon=True).start()
    answer = json.dumps({"address": server.address})
    serve_until_stopped(server, given["browser"], lambda: print(answer, flush=True))


if __name__ == "__main__":
    main()
