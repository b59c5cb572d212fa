"""Serves the page on loopback, to the one person who has its address.

Each tab has one WebSocket. A browser allows only six HTTP connections to a host, which open tabs and calls
to a halted node would use up.
"""

import errno
import logging
import mimetypes
import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from geofriends.msgs.errors import UserError
from geofriends.nodes.viewer.tab import Tab

_PAGE = {path.name: path for path in (Path(__file__).parent / "page").iterdir()}
_MAX_COMMAND = 100_000  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Connection": "close",
}


class Serving(Struct):
    port: Annotated[int, Meta(ge=0, le=65535, description="On loopback; 0 takes any that is free")] = 0
    browser: Annotated[bool, Meta(description="Whether to open the page")] = True


class Server:
    """The secret in the address keeps out this machine's other users, as Host and Origin do other sites."""

    def __init__(self, talk: Callable[[Tab], None], port: int, page: str = "index.html") -> None:
        """`talk` serves one tab, in a thread of its own, until it is closed."""
        self._files = {name: path for name, path in _PAGE.items() if path.suffix != ".html"} | {
            "": _PAGE[page]
        }
        self._talk, self._secret = talk, secrets.token_urlsafe(12)
        silent = logging.Logger("websockets", logging.CRITICAL)  # browsers open connections and drop them
        try:
            self._server = serve(
                self._on_connection,
                "127.0.0.1",
                port,
                process_request=self._route,
                compression=None,
                max_size=_MAX_COMMAND,
                logger=silent,
            )
        except OSError as error:
            reason = "it is taken" if error.errno == errno.EADDRINUSE else error.strerror
            advice = "set `port` to another, or to 0 for any"
            raise UserError(f"cannot serve on port {port}: {reason}; {advice}") from None
        self.port: int = self._server.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{self._secret}/"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def open_browser(self, log: logging.Logger) -> None:
        def open_page() -> None:
            # With no display, `webbrowser` would take over the terminal with a text browser.
            variables = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
            display = sys.platform != "linux" or any(os.environ.get(name) for name in variables)
            if not (display and webbrowser.open(self.url)):
                tunnel = f"ssh -L {self.port}:127.0.0.1:{self.port}"
                log.warning("found no browser; open that address yourself (from elsewhere, by %s)", tunnel)

        threading.Thread(target=open_page, daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()

    def _on_connection(self, connection: ServerConnection) -> None:
        try:
            self._talk(Tab(connection))
        except ConnectionClosed:
            pass
        except Exception:
            logging.getLogger("/viewer").exception("lost a tab")

    def _route(self, _: ServerConnection, request: Request) -> Response | None:
        """A file or a refusal, or None for the WebSocket."""
        host = request.headers.get("Host", "")
        secret, slash, name = request.path.partition("?")[0].removeprefix("/").partition("/")
        # Any port, since a tunnel may have changed it.
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return _response(HTTPStatus.FORBIDDEN, b"Only this machine may ask")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return _response(HTTPStatus.FORBIDDEN, b"Another site may not ask")
        if not secrets.compare_digest(secret.encode(errors="replace"), self._secret.encode()):
            return _response(HTTPStatus.FORBIDDEN, b"Open the whole address that the viewer printed")
        if not slash:
            return _response(HTTPStatus.FOUND, b"", Location=f"/{secret}/")
        if name == "socket":
            return None
        if path := self._files.get(name):
            return _response(HTTPStatus.OK, path.read_bytes(), mimetypes.guess_type(path)[0])
        return _response(HTTPStatus.NOT_FOUND, b"The viewer has no such file")


def _response(status: HTTPStatus, body: bytes, kind: str | None = "text/plain", **extra: str) -> Response:
    content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
    return Response(status.value, status.phrase, Headers(_HEADERS | content | extra), body)
