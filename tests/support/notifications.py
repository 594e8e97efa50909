"""A loopback receiver for Apprise notifications."""

import json

from tests.spiders.crawl.server import Server


class NotificationServer(Server):
    """Records the messages that Apprise sends to `apprise_url`, while `status` is 200."""

    def __init__(self):
        super().__init__()
        self.apprise_url = f"json://127.0.0.1:{self.server_port}"
        self.messages = []
        self.status = 200

    def finish_request(self, request, _):
        content = b""
        while not content.endswith(b"}"):
            content += request.recv(4096)
        if self.status == 200:
            self.messages.append(json.loads(content.partition(b"\r\n\r\n")[2])["message"])
        request.sendall(b"HTTP/1.1 %d OK\r\nContent-Length: 0\r\n\r\n" % self.status)
