"""Serving a built book to this computer alone. A browser runs no worker for a page in a file."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from joulie_repro.errors import InputError

LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    # A browser insists on these types, and some systems' own lists have them wrong.
    extensions_map = SimpleHTTPRequestHandler.extensions_map | {
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # so that a rebuilt book shows at once
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass


class BookServer(ThreadingHTTPServer):
    """Listens from the moment that it is made. Port 0 means any free one."""

    def __init__(self, html: Path, port: int) -> None:
        try:
            super().__init__((LOOPBACK, port), partial(_Handler, directory=str(html)))
        except OSError as error:
            raise InputError(
                f"cannot serve on port {port}: {error.strerror}; name another with --port"
            ) from None
        self.url = f"http://{LOOPBACK}:{self.server_port}/"

    def handle_error(self, *_: object) -> None:
        """A browser that leaves a page drops its downloads, which is no fault."""
