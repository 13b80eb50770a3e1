"""The part of a kubelet's API that the real API server fetches logs from."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

# The age of each line, in seconds.
AGES = [300, 200, 100, 0]


class Handler(BaseHTTPRequestHandler):
    """Serves /containerLogs/<namespace>/<pod>/<container>, with the options of PodLogOptions."""

    def do_GET(self):
        url = urlsplit(self.path)
        container, options = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        run = "earlier" if options.get("previous") == "true" else "now"
        ages = [age for age in AGES if age <= int(options.get("sinceSeconds", AGES[0]))]
        lines = [f"{container} {run} {age}\n".encode() for age in ages]
        lines = lines[max(0, len(lines) - int(options.get("tailLines", len(lines)))) :]
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(self.server.logs.get(container, b"".join(lines)))


@contextlib.contextmanager
def serving_logs(authority, logs):
    """Gives the port. `logs` has the whole log of containers that are not to get the usual one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = authority.server_context().wrap_socket(server.socket, server_side=True)
        server.logs = logs
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
