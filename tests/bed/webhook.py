"""A mutating admission webhook, which the real API server calls."""

import base64
import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .processes import until

NAME = "mutations.example.com"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        self.server.mutate(request["object"])
        self.server.was_called = True
        patch = [{"op": "replace", "path": "/spec", "value": request["object"]["spec"]}]
        response = {"uid": request["uid"], "allowed": True, "patchType": "JSONPatch"}
        response["patch"] = base64.b64encode(json.dumps(patch).encode()).decode()
        reply = json.dumps(review | {"response": response}).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", len(reply))
        self.end_headers()
        self.wfile.write(reply)


@contextlib.contextmanager
def mutating(site, plural, mutate, sample):
    """`mutate` edits the spec of each such object that is written. `sample` is a valid spec."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = site.authority.server_context().wrap_socket(server.socket, server_side=True)
    server.mutate, server.was_called = lambda found: mutate(found["spec"]), False
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()

    namespaces = [site.namespace, site.new_namespace]
    of_the_site = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}
    rule = {"apiGroups": ["*"], "apiVersions": ["v1"], "resources": [plural]}
    webhook = {
        "name": NAME,
        "clientConfig": {
            "url": f"https://127.0.0.1:{server.server_port}",
            "caBundle": base64.b64encode(site.authority.certificate.read_bytes()).decode(),
        },
        "rules": [rule | {"operations": ["CREATE", "UPDATE"]}],
        "namespaceSelector": {"matchExpressions": [of_the_site]},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        # The server may still call it for a moment after it has gone.
        "failurePolicy": "Ignore",
    }
    configurations = site.api.objects("mutatingwebhookconfigurations")
    configurations.create(NAME, webhooks=[webhook])

    def is_called():
        trial = {"metadata": {"name": "trial"}, "spec": sample}
        site.api.request("POST", site.objects(plural).path + "?dryRun=All", trial)
        return server.was_called

    try:
        until(is_called, "the webhook to be called")
        yield
    finally:
        configurations.delete(NAME)
        server.shutdown()
        server.server_close()
