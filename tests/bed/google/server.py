"""A stand-in for Google Cloud on loopback, with each API under a path of its own name.

It was written from the discovery documents and the recordings. A request or a reply that departs
from the documents is noted in `breaches`, which fails the test.
"""

import contextlib
import json
import subprocess
import threading
import traceback
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from ..interceptor import Seen
from ..programs import program
from . import discovery, recordings
from .accounts import Accounts
from .container import Container
from .operations import Operations
from .projects import Projects
from .refusal import Refusal, require

OPTIONAL = {"targetSize"}


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict | None = None
    # The method's name in its document, such as `clusters.get`, and whose token it came with.
    name: str = ""
    caller: str = ""

    @property
    def is_write(self):
        return Seen(self.method, self.path).is_write


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        call = Call(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers)
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        code, reply = self.server.answer(call, text)
        self.send_response_only(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()


class Google(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, service_account):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.lock = f"http://127.0.0.1:{self.server_port}", threading.RLock()
        self.calls, self.breaches = [], []
        self.accounts, self.operations = Accounts(service_account), Operations()
        self.projects = Projects(self.operations)
        self.container = Container(self.projects, self.operations)
        # Called with each Call that is about to be carried out.
        self.before = lambda call: None
        # By a method's name, replies to give before the true ones, as a stale replica does.
        self.stale = {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
        assert self.breaches == []

    def read_by_official_clients(self, project, location, cluster):
        token = self.accounts.issue("Google's client")["access_token"]
        script = Path(__file__).with_name("official_clients.py")
        command = [program("python", "google"), "-P", script, self.url, token]
        return json.loads(subprocess.check_output([*command, project, location, cluster], env={}))

    def answer(self, call, text):
        with self.lock:
            self.calls.append(call)
            self.operations.advance()
            try:
                code, reply = self._dispatch(call, text)
            except Refusal as refusal:
                code, reply = refusal.code, refusal.body
            except Exception:
                self.breaches.append(f"{call.method} {call.path}: {traceback.format_exc()}")
                code, reply = 400, {"error": {"message": self.breaches[-1]}}
            return code, json.dumps(reply).encode()

    def _dispatch(self, call, text):
        service, _, path = call.path[1:].partition("/")
        if service == "computeMetadata":
            return self.accounts.from_metadata(call.path[1:], call.headers)
        if (service, path) == ("oauth2", "token"):
            assert call.headers["Content-Type"] == "application/x-www-form-urlencoded"
            return self.accounts.exchange(dict(parse_qsl(text)), self.url + call.path)

        token = call.headers.get("Authorization", "").removeprefix("Bearer ")
        call.caller = self.accounts.tokens.get(token)
        require(call.caller, "Request had invalid authentication credentials.", "UNAUTHENTICATED")
        document = discovery.document(service)
        method, variables = document.route(call.method, path)
        assert method, "there is no such method"
        call.name, call.body = ".".join(method["id"].split(".")[-2:]), json.loads(text or "null")
        faults = document.query_faults(method, call.query)
        if "request" in method:
            faults += document.faults(call.body, method["request"], is_request=True)
        assert faults == [], faults
        assert "request" in method or not text, "this method takes no body"

        self.before(call)
        has_nodes = service == "container" or call.name.startswith("instanceGroupManagers.")
        act = getattr(self.container if has_nodes else self.projects, call.name.replace(".", "_"))
        stale = self.stale.get(call.name)
        reply = stale.pop() if stale else act(call, *variables)
        faults = list(document.faults(reply, method["response"], is_request=False))
        assert faults == [], faults
        optional = recordings.optional_fields() | OPTIONAL
        return 200, document.as_written(reply, method["response"], optional)
