"""The web server. It listens on loopback, and answers only whoever has the token."""

import asyncio
import json
import os
import secrets
import socket
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property, partial
from importlib.resources import files
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from rfr_sweep.api.in_memory import THREADS_VARIABLE
from rfr_sweep.atlas.page.document import document
from rfr_sweep.errors import InputError
from rfr_sweep.explorer import exports, pictures, points
from rfr_sweep.explorer.catalogue import Catalogue
from rfr_sweep.explorer.opening import Opening
from rfr_sweep.explorer.request import MOST_BYTES, Request
from rfr_sweep.explorer.work import Errand, Workers
from rfr_sweep.machine import available_cores

_LOOPBACK = "127.0.0.1"
_OWN_NAMES = (_LOOPBACK, "localhost", "[::1]")
_MOST_THREADS = 4  # a login node has many cores, and many users
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}

_ANSWERS: dict[str, Callable[[Request, Errand], Any]] = {
    "cells": pictures.cells,
    "lines": pictures.lines,
    "numbers": points.numbers,
    "explanation": points.explanation,
    "proof": points.proof,
    "code": exports.code,
}
_FIGURES = {"pdf": "application/pdf", "svg": "image/svg+xml"}


class Server:
    """It listens from the moment that it is made, and answers once it is told to `serve`."""

    def __init__(self, opening: Opening, port: int) -> None:
        self._socket = _listening_on(port)
        self._opening, self._catalogue = opening, Catalogue(opening.own)
        self._token = secrets.token_hex(24)
        self._tickets: set[str] = set()
        self._workers = Workers()
        self.port = self._socket.getsockname()[1]
        self.address = self._address_with(self._token)

    def address_for_one_visit(self) -> str:
        """For the command that starts a browser, which the machine's other users can read."""
        self._tickets.add(ticket := secrets.token_hex(24))
        return self._address_with(ticket)

    def serve(self) -> None:
        """Until the process ends."""
        os.environ.setdefault(THREADS_VARIABLE, str(min(available_cores(), _MOST_THREADS)))
        asyncio.run(self._serve())

    def _address_with(self, token: str) -> str:
        return f"http://{_LOOPBACK}:{self.port}/?token={token}"

    async def _serve(self) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=MOST_BYTES)
        app.router.add_get("/", self._page)
        app.router.add_get("/status", self._status)
        for name, answer in _ANSWERS.items():
            app.router.add_post(f"/{name}", partial(self._answer, answer))
        for kind in _FIGURES:
            app.router.add_post(f"/{kind}", partial(self._figure, kind))
        # A log would hold the token. A handler is cancelled when the page drops its request.
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.Event().wait()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site's name could be made to point here. The port is free, for the sake of ssh -L.
        host, token = request.headers.get("Host", "").lower(), request.query.get("token", "")
        name, _, port = host.rpartition(":")
        if (name if port.isdigit() else host) not in _OWN_NAMES:
            raise web.HTTPForbidden(text="The explorer answers only as localhost or 127.0.0.1.")
        if token in self._tickets:
            self._tickets.remove(token)
            raise web.HTTPFound(f"/?token={self._token}")
        if not (token.isascii() and secrets.compare_digest(token, self._token)):
            raise web.HTTPForbidden(
                text="Open the address that the explorer printed, with its token."
            )
        try:
            response = await handler(request)
        except InputError as error:
            response = web.Response(status=400, text=str(error))
        response.headers.update(_HEADERS)
        return response

    @cached_property
    def _document(self) -> bytes:
        opening = asdict(self._opening)
        del opening["own"]
        content = self._catalogue.content() | {"opening": opening, "notes": [], "sections": []}
        source = files("rfr_sweep.explorer") / "live"
        return document("rfr-sweep explorer", content, source, has_server=True)

    async def _page(self, request: web.Request) -> web.Response:
        response = web.Response(body=self._document, content_type="text/html", charset="utf-8")
        response.enable_compression()
        return response

    async def _status(self, request: web.Request) -> web.Response:
        return web.json_response({"isCompiling": self._workers.is_compiling})

    async def _read(self, request: web.Request) -> Request:
        if (size := request.content_length or 0) > MOST_BYTES:  # without waiting for the body
            raise web.HTTPRequestEntityTooLarge(MOST_BYTES, size)
        return Request.read(await request.read(), self._catalogue)

    async def _answer(self, answer: Callable[..., Any], request: web.Request) -> web.Response:
        view = await self._read(request)
        found = await self._workers.run((answer, view.model.title), partial(answer, view))
        return web.json_response(found, dumps=partial(json.dumps, allow_nan=False))

    async def _figure(self, kind: str, request: web.Request) -> web.Response:
        work = partial(exports.figure, await self._read(request), kind=kind)
        # All figures share a lane, since Matplotlib cannot draw in two threads.
        return web.Response(
            body=await self._workers.run("figure", work), content_type=_FIGURES[kind]
        )


def _listening_on(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0).lower()}. "
            "Choose another port, or 0 for any free one."
        ) from None
