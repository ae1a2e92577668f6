"""An explorer as its command starts it, and requests to it."""

import json
import os
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

COMMAND = [sys.executable, "-m", "rfr_sweep", "explore"]
ROOT = Path(__file__).parents[2]


@contextmanager
def running(*arguments, **environment):
    """The process, and the address that it printed."""
    options = {"stdout": subprocess.PIPE, "text": True, "cwd": ROOT}
    with subprocess.Popen(
        [*COMMAND, *arguments], env=os.environ | environment, **options
    ) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def fetch(url, path="", body=None, query=None, **headers):
    """The status and the bytes of the answer. A `body` makes it a POST."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.hostname, parts.port, timeout=300)
    data = body if isinstance(body, bytes | None) else json.dumps(body)
    target = f"/{path}?{parts.query if query is None else query}"
    try:
        connection.request("GET" if body is None else "POST", target, data, headers)
        answer = connection.getresponse()
        return answer.status, answer.read()
    finally:
        connection.close()


@contextmanager
def forwarded(url):
    """The address through another local port, which passes on bytes as `ssh -L` does."""
    port = urlsplit(url).port

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=pump, args=(self.request, far), daemon=True).start()
                pump(far, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield url.replace(f"127.0.0.1:{port}", f"localhost:{relay.server_address[1]}")
        finally:
            relay.shutdown()
