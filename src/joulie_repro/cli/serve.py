"""The command `serve`."""

import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from joulie_repro.cli import book


def serve(
    out: book.Folder = Path("_build"),
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port, or 0 for any free one.")
    ] = 8000,
    opens: Annotated[bool, Option("--open/--no-open", help="Open the book in a browser.")] = True,
) -> None:
    """Serve the book to this computer, and open it.

    The page that reruns an experiment in the browser needs this. A missing book is built first.
    """
    from joulie_repro.browser.server import BookServer

    html = out / "html"
    with BookServer(html, port) as server:
        if not (html / "index.html").exists():
            print(f"{out} has no book yet. Building it takes a few minutes.", file=sys.stderr)
            book.build(out)
        print(f"Serving the book at {server.url}\nPress Ctrl-C to stop.", flush=True)
        if opens:  # in a thread, since a browser in the terminal returns only when it is closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.serve_forever()
