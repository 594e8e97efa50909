"""A loopback HTTP server with configurable routes. It also acts as a proxy for any host."""

import ssl
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trustme


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ReceivedRequest:
    target: str
    """The path, or the absolute URL of a proxy request."""
    headers: Message
    received_at: float


class RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server
    origin = ""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.origin + self.path
        self.server.requests.append(ReceivedRequest(target, self.headers, time.monotonic()))
        route = self.server.routes.get(target, self.server.default_route)
        reply = route(self) if callable(route) else route
        if reply is None:
            self.close_connection = True
        else:
            self._send(Reply(reply) if isinstance(reply, str) else reply)

    do_POST = do_GET  # noqa: N815

    def do_CONNECT(self) -> None:
        """Terminate the tunnel here as the requested host, so no traffic leaves loopback."""
        self.send_response(200)
        self.end_headers()
        host = self.path.removesuffix(":443")
        self.server.tunnels.add(host)
        self.origin = f"https://{host}"
        self.request = self.server._create_tls_context(host).wrap_socket(
            self.request, server_side=True
        )
        self.setup()
        self.close_connection = False

    def log_message(self, *_: object) -> None:
        pass

    def _send(self, reply: Reply) -> None:
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        headers = {"Content-Type": reply.content_type, "Content-Length": str(len(body))}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


Route = str | Reply | Callable[[RequestHandler], str | Reply | None]
"""A function that returns None has written its own response, or closes the connection."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes: dict[str, Route] = {}
        self.default_route: Route = Reply(status=404)
        self.requests: list[ReceivedRequest] = []
        self.tunnels: set[str] = set()
        self.is_closing = threading.Event()
        self.certificate_authority = trustme.CA()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def server_close(self) -> None:
        self.is_closing.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, *arguments: object) -> None:
        """Ignore client disconnections."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*arguments)

    def get_requests(self, prefix: str) -> list[ReceivedRequest]:
        return [request for request in self.requests if request.target.startswith(prefix)]

    def write_ca_certificate(self, directory: Path) -> Path:
        """Write the CA certificate that clients must trust, and return its path."""
        self.certificate_authority.cert_pem.write_to_path(directory / "authority.pem")
        return directory / "authority.pem"

    def _create_tls_context(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.certificate_authority.issue_cert(host).configure_cert(context)
        return context


def redirect(url: str) -> Reply:
    return Reply(status=302, headers={"Location": url})


def respond_in_sequence(*routes: Route) -> Route:
    """Respond with each of `routes` once, then repeat the last."""
    remaining = list(routes)

    def respond(handler: RequestHandler) -> str | Reply | None:
        route = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        return route(handler) if callable(route) else route

    return respond


def never_respond(handler: RequestHandler) -> None:
    handler.server.is_closing.wait()


def close_connection(_: RequestHandler) -> None:
    pass


def send_endless_body(handler: RequestHandler) -> None:
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    while True:
        handler.wfile.write(b" " * 2**20)
