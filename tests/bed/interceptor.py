"""An HTTP proxy on loopback that sees each request to the real servers, and can spoil any."""

import contextlib
import http.client
import socket
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HOP_HEADERS = ("connection", "content-length", "transfer-encoding")
POSTS_THAT_READ = ("/auth/tokens", "/token", ":getIamPolicy")
PAGE = b"<html><head><title>Load balancer</title></head><body>Please sign in.</body></html>"


class Seen(NamedTuple):
    method: str
    path: str

    @property
    def is_write(self):
        is_read = self.method == "GET" or self.path.endswith(POSTS_THAT_READ)
        return not is_read and "dryRun=All" not in self.path


class Exchange(BaseHTTPRequestHandler):
    """One connection. What a test does with a request is made of the methods here."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    idle_link = None

    def forward(self):
        with self._ask_the_server() as reply:
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in HOP_HEADERS:
                    self.send_header(name, value)
            if reply.status == 204:
                return self.end_headers()
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            while chunk := reply.read1():
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            return self.wfile.write(b"0\r\n\r\n")

    def carry_out(self):
        """Has the server act on the request, and keeps the reply from the client."""
        with self._ask_the_server():
            pass

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def answer(self, status, body=PAGE, **headers):
        self.send_response_only(status)
        headers = {"Content-Type": "text/html", "Content-Length": len(body)} | headers
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def hang(self):
        """Says nothing until the client gives up."""
        self.connection.recv(1)
        self.close_connection = True

    def do_CONNECT(self):
        self.port = int(self.path.rpartition(":")[2])
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.is_secure = self.connection.recv(1, socket.MSG_PEEK) == b"\x16"
        if self.is_secure:
            self.finish()
            self.request = self.server.as_server.wrap_socket(self.request, server_side=True)
            self.setup()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.seen = Seen(self.command, self.path)
        with self.server.lock:
            self.number = len(self.server.seen)
            self.server.seen.append(self.seen)
        self.server.treat(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()
        self.finish()
        self.request.close()
        if self.idle_link:
            self.idle_link.close()

    @contextlib.contextmanager
    def _ask_the_server(self):
        """A handshake costs more than most requests, so reads share a connection."""
        is_read = self.command == "GET"
        link = (is_read and vars(self).pop("idle_link", None)) or self._connect()
        with contextlib.ExitStack() as closing:
            closing.callback(link.close)
            link.request(self.command, self.path, self.body or None, dict(self.headers))
            yield (reply := link.getresponse())
            if is_read and self.is_secure and reply.isclosed():
                self.idle_link = link
                closing.pop_all()

    def _connect(self):
        if self.is_secure:
            return http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=self.server.as_client
            )
        return http.client.HTTPConnection("127.0.0.1", self.port)


class Interceptor(ThreadingHTTPServer):
    """`treat` is called with each Exchange. `authority` is the one that the client trusts."""

    request_queue_size = 128

    def __init__(self, authority, treat=Exchange.forward):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.treat, self.seen, self.lock = treat, [], threading.Lock()
        self.as_server = authority.server_context()
        self.as_client = ssl.create_default_context(cafile=authority.certificate)
        url = f"http://127.0.0.1:{self.server_port}"
        self.variables = {"K8S_AUTH_PROXY": url, "http_proxy": url}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
