"""One test's own Google Cloud, and ways to put things there as others would."""

import contextlib
import copy
import dataclasses
import functools
import json

from ..bed.certificates import Authority
from ..bed.google.accounts import ServiceAccount
from ..bed.google.projects import COMPUTE, CONTAINER
from ..bed.google.server import Call, Google
from ..bed.processes import until
from ..sites import ModuleRunner

PROJECT, HOST, REGION = "shop-project", "shop-network", "europe-west1"
BILLING = "012345-6789AB-CDEF01"
KEY = f"projects/{PROJECT}/locations/{REGION}/keyRings/gke/cryptoKeys/secrets"
CLUSTER = {"name": "shop", "location": REGION}
POOL = {"name": "web", "cluster": "shop", "location": REGION}

# An RSA key takes long to make.
service_account = functools.cache(ServiceAccount)


def sketch(call):
    """A write's method, with the fields that say what it changes."""
    fields = [it for it in (call.body or {}).get("update", call.body or {}) if it != "etag"]
    return " ".join([call.name, *fields]) if call.name.endswith(".update") else call.name


class GoogleSite(ModuleRunner):
    def __init__(self, folder):
        self.folder, self.google = folder, Google(service_account())
        self.operations, self.projects = self.google.operations, self.google.projects
        self.container = self.google.container
        for name in (PROJECT, HOST):
            self.projects.add(name, billing=f"billingAccounts/{BILLING}")
            self.projects.all[name].services += [COMPUTE, CONTAINER]
        self.key = dict(service_account().file)
        self.endpoint = {"GCP_API_ENDPOINT": f"{self.google.url}/{{service}}"}
        self.connection = self.endpoint | {"GCP_SERVICE_ACCOUNT_CONTENTS": json.dumps(self.key)}
        self.secrets = [self.key["private_key"].splitlines()[1], "ya29.", "eyJhbGci"]

    @functools.cached_property
    def authority(self):
        return Authority(self.folder)

    def clear(self):
        self.google.stop()

    @contextlib.contextmanager
    def requests(self):
        start = len(self.google.calls)
        yield lambda: self.google.calls[start:]

    def contents(self):
        with self.google.lock:
            self.operations.advance()
            projects = map(dataclasses.asdict, self.projects.all.values())
            sizes = [[path, size[None]] for path, size in self.container.sizes.items()]
            return copy.deepcopy([*projects, *self.container.clusters.values(), *sizes])

    def settled_state(self):
        self.finish()
        return self.state()

    def finish(self):
        self.operations.are_paused = False
        until(lambda: self.contents() and not self.operations.running(), "the operations to end")

    def api(self, method, path, body=None):
        """Sends a request to GKE as someone else, and returns the reply."""
        token = self.google.accounts.issue("someone else")["access_token"]
        path = f"/container/v1/projects/{PROJECT}/locations/{path}"
        call = Call(method, path, {}, {"Authorization": f"Bearer {token}"})
        code, reply = self.google.answer(call, json.dumps(body) if body else "")
        assert code == 200, reply
        return json.loads(reply)

    def cluster(self, name="shop", location=REGION):
        return self.api("GET", f"{location}/clusters/{name}")

    def pool(self, name="web", cluster="shop"):
        return self.api("GET", f"{REGION}/clusters/{cluster}/nodePools/{name}")

    def sizes(self, name="web"):
        path = (PROJECT, REGION, "shop", name)
        return [self.container.size(path, zone) for zone in self.pool(name)["locations"]]

    def add_cluster(self, name="shop", **fields):
        """Returns the stand-in's own record, for a test to change as GKE would."""
        asked = {"name": name, "initialNodeCount": 1} | fields
        self.api("POST", f"{REGION}/clusters", {"cluster": asked})
        self.finish()
        return self.container.clusters[PROJECT, REGION, name]

    def add_pool(self, name="web", **fields):
        if not self.container.clusters:
            self.add_cluster()
        asked = {"name": name, "initialNodeCount": 1} | fields
        self.api("POST", f"{REGION}/clusters/shop/nodePools", {"nodePool": asked})
        self.finish()
        return self.container.pool((PROJECT, REGION, "shop", name))

    def occupy(self, kind, *pool):
        """Starts an operation of GKE's own, which lasts until `finish`."""
        self.operations.are_paused = True
        self.operations.start(kind, (PROJECT, REGION, "shop", *pool), lambda: None)

    def writes(self, module, **args):
        """Returns a sketch of each write, having seen that a second run sends none."""
        with self.requests() as so_far:
            changed = self.run(module, **args)["changed"]
            sent = [sketch(call) for call in so_far() if call.is_write]
            assert changed == bool(sent)
            assert not self.run(module, **args)["changed"]
            assert sum(call.is_write for call in so_far()) == len(sent)
        return sent

    def start_waiting(self, module, **args):
        """Returns once the module has read the same thing a few times."""
        with self.requests() as so_far:
            run = self.start(module, **args)

            def has_polled():
                paths = [call.path for call in so_far()]
                return any(paths.count(path) > 3 for path in paths)

            until(lambda: not run.is_running or has_polled(), "the module to wait")
        assert run.is_running, run.result()
        return run
