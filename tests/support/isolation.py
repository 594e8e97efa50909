"""Runs a server command behind a recording proxy, to detect outbound connections.

The environment has no pytest or CI variables, because those disable several libraries' telemetry.
"""

import os
import signal
import socket
import threading
from contextlib import contextmanager
from socketserver import StreamRequestHandler, ThreadingTCPServer

import psutil

from encode.semantic.cache import CACHE_VARIABLE, get_cache_directory
from tests.support.commands import TRENDLOOM_EXECUTABLE
from tests.support.processes import (
    find_free_port,
    have_exited,
    start_process,
    wait_for_http,
    wait_until,
)

_PROBE_REQUEST = "the recorder works\n"
_INHERITED_VARIABLES = {"PATH", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"}
_PROXY_VARIABLES = [f"{scheme}_proxy" for scheme in ("http", "https", "ws", "wss", "ftp", "all")]


@contextmanager
def serve_in_isolation(workspace, command, directory):
    """Yield the URL that `command` serves, then send it SIGINT.

    `directory` receives its `home`, its `log`, and in `attempts` the proxy's request lines.
    """
    (home := directory / "home").mkdir(parents=True)
    port = find_free_port()
    argv = [TRENDLOOM_EXECUTABLE, "--workspace", workspace.root, command]
    argv += ["--no-browser", f"--port={port}"]
    with _start_recording_proxy(directory / "attempts") as proxy_url:
        variables = [*_PROXY_VARIABLES, *map(str.upper, _PROXY_VARIABLES)]
        environment = dict.fromkeys(variables, proxy_url)
        environment |= {name: os.environ[name] for name in os.environ.keys() & _INHERITED_VARIABLES}
        environment["HOME"] = str(home)
        environment[CACHE_VARIABLE] = str(get_cache_directory().parent)
        with start_process(argv, environment, directory / "log") as process:
            wait_for_http(process, port, timeout=850)
            yield f"http://127.0.0.1:{port}"
            parent = psutil.Process(process.pid)
            process_tree = [parent, *parent.children(recursive=True)]
            assert {connection.laddr.ip for connection in parent.net_connections()} == {"127.0.0.1"}
            os.killpg(process.pid, signal.SIGINT)
            wait_until(lambda: have_exited(process_tree), timeout=60)


def assert_isolated(directory):
    """Assert that a finished `serve_in_isolation` contacted no host, and left its home empty."""
    assert (directory / "attempts").read_text() == _PROBE_REQUEST
    assert [path for path in (directory / "home").rglob("*") if path.is_file()] == []


@contextmanager
def _start_recording_proxy(record_path):
    class RecordingHandler(StreamRequestHandler):
        def handle(self):
            with record_path.open("ab") as file:
                file.write(self.rfile.readline() or b"connection without a request\n")

    with ThreadingTCPServer(("127.0.0.1", 0), RecordingHandler) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield "http://{}:{}".format(*proxy.server_address)
            with socket.create_connection(proxy.server_address) as probe:
                probe.sendall(_PROBE_REQUEST.encode())
                probe.recv(1)
        finally:
            proxy.shutdown()
