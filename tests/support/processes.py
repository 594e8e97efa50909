"""Starting background processes, and waiting for their ports and their exit."""

import os
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import psutil


def find_free_port():
    """Return a loopback port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout=300):
    """Poll `condition` for up to `timeout` seconds, and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"The condition is still false after {timeout} s."
        time.sleep(0.1)
    return value


def is_listening(port):
    """Return whether a loopback port accepts connections."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for_http(process, port, timeout=300):
    """Wait until `process` answers a request. A server may listen briefly just to test its port."""

    def has_answered():
        assert process.poll() is None, f"The server exited with status {process.returncode}."
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout)) as connection:
            connection.request("GET", "/")
            return connection.getresponse()

    wait_until(has_answered, timeout)


def have_exited(processes):
    """Return whether every `psutil.Process` is gone or a zombie."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


@contextmanager
def start_process(command, environment, log_path):
    """Start `command` in its own process group, as a shell does, and kill the group on exit."""
    with log_path.open("a") as log:
        process = subprocess.Popen(
            list(map(str, command)),
            env=environment,
            cwd=log_path.parent,
            stdout=log,
            stderr=log,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log_path.read_text()[-1500:])
