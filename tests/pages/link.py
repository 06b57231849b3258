"""A slow connection: a relay on loopback that holds each answer back, and can be cut."""

import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Link(socketserver.ThreadingTCPServer):
    daemon_threads = True
    is_cut = False
    target: int
    latency: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"


class Relay(socketserver.BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        with socket.create_connection(("127.0.0.1", self.server.target)) as server:
            threading.Thread(target=self.carry, args=(server, self.request, 0), daemon=True).start()
            self.carry(self.request, server, self.server.latency)

    def carry(self, source: socket.socket, sink: socket.socket, delay: float) -> None:
        with suppress(OSError):
            while (data := source.recv(1 << 20)) and not self.server.is_cut:
                time.sleep(delay)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def link_to(url: str, latency: float) -> Iterator[Link]:
    with Link(("127.0.0.1", 0), Relay) as link:
        link.target, link.latency = urlsplit(url).port or 0, latency
        threading.Thread(target=link.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()
