import shutil
import subprocess
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from routeaudit.sandbox.backends import Sandboxes
from routeaudit.tables.toy import toys

PROBES = {
    "bubblewrap": ["bwrap", "--version"],
    "docker": ["docker", "image", "inspect", "python:3.11"],
    "apptainer": ["apptainer", "--version"],
}


@pytest.fixture(scope="session", params=PROBES)
def any_sandboxes(request, tmp_path_factory):
    """Each back end that is present. Docker counts once the toys' image has been pulled."""
    probe = PROBES[request.param]
    if not shutil.which(probe[0]) or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip(f"`{' '.join(probe)}` fails here")
    return Sandboxes(request.param, tmp_path_factory.mktemp("pins"))


@pytest.fixture
def sandboxes(tmp_path):
    return Sandboxes("bubblewrap", tmp_path / "pins")


@pytest.fixture(scope="session")
def toy():
    return toys()[0]


@pytest.fixture(scope="session")
def challenge(toy):
    return toy.challenge


@pytest.fixture(scope="session")
def vary(challenge):
    """The first toy's spec, with some fields changed."""
    return lambda **fields: type(challenge).model_validate(challenge.model_dump() | fields)


@pytest.fixture
def http_server():
    """Serves `answer(request) -> (status, headers, body)` on loopback, and gives its URL."""
    with ExitStack() as stack:

        def serve(answer):
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    status, headers, body = answer(self)
                    self.send_response(status)
                    for header in headers.items():
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(body)

                do_HEAD = do_POST = do_DELETE = do_GET

            server = stack.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
            Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield serve
