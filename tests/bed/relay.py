"""A TCP relay on loopback, whose connections a test can cut."""

import contextlib
import socket
import threading


class Relay:
    """Without a port it is an HTTP proxy, which tunnels to any port on loopback."""

    def __init__(self, port=None):
        self.port, self.tunnels = port, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{'https' if port else 'http'}://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets = []

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.sockets.append(self.listener)
        self.cut()

    def cut(self):
        while self.sockets:
            with self.sockets.pop() as end, contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", self.port or self._tunnel(client)))
                self.sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _tunnel(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            head += client.recv(1)
        self.tunnels.append(int(head.split()[1].rpartition(b":")[2]))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return self.tunnels[-1]

    @staticmethod
    def _copy(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
