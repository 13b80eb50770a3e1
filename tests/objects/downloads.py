"""Serves a manifest on loopback, behind a redirect to another origin as a release page does."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers_seen.append(self.headers)
        path = self.path.partition("?")[0]
        status, body = {"/moved": (302, ""), "/file": (200, self.server.text)}.get(path, (404, ""))
        self.send_response_only(status)
        self.send_header("Location", f"http://localhost:{self.server.server_port}/file")
        self.send_header("Content-Length", len(body.encode()))
        self.end_headers()
        self.wfile.write(body.encode())


@contextlib.contextmanager
def offering(text):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.text, server.headers_seen = text, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
