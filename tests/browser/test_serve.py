import http.client
import os
import signal
import subprocess
import sys
from urllib.parse import urlsplit

from support import COMMAND


def test_the_book_is_served_and_opened_and_a_busy_port_is_refused(tmp_path):
    html = tmp_path / "_build" / "html"
    html.mkdir(parents=True)
    (html / "index.html").write_text("the book")
    opener = f"{sys.executable} -c 'import sys; print(sys.argv[1])' %s"
    options = {"cwd": tmp_path, "text": True, "env": os.environ | {"BROWSER": opener}}
    with subprocess.Popen(
        [*COMMAND, "serve", "--port=0"], stdout=subprocess.PIPE, **options
    ) as run:
        try:
            announced, _, opened = (run.stdout.readline().strip() for _ in range(3))
            assert announced == f"Serving the book at {opened}"
            address = urlsplit(opened)
            assert address.hostname == "127.0.0.1"
            connection = http.client.HTTPConnection(address.netloc)
            connection.request("GET", "/")
            assert connection.getresponse().read() == b"the book"

            again = [*COMMAND, "serve", f"--port={address.port}"]
            refused = subprocess.run(again, capture_output=True, timeout=60, **options)
            assert refused.returncode == 2
            assert "name another with --port" in refused.stderr
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 128 + signal.SIGTERM
