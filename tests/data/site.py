"""Apps with data, for the modules that move it."""

import contextlib
import os
import subprocess
import threading

from ..bed import snapshots
from ..bed.file_node import SHARES, FileNode, is_copying, is_mover
from ..bed.interceptor import Interceptor
from ..bed.processes import until
from ..bed.provisioners import DISKS
from ..kubernetes.site import Site, essence
from . import trees

CLAIM = "data-db-0"
MIGRATION = {"name": CLAIM, "storage_class": "fast", "migrate": True, "stop_workloads": True}
# A run that takes over first waits for the lease to end.
HURRIED = {"clock_speed": 10}


class Apps:
    """What the simulated and the real node's sites share. A subclass gives `app_container`."""

    def add_set(
        self, replicas=1, size="1Gi", storage_class="slow", modes=("ReadWriteOnce",), **spec
    ):
        """The StatefulSet `db`, whose pods are ready when this returns."""
        pod = {"containers": [self.app_container], "terminationGracePeriodSeconds": 1}
        claim = {"accessModes": modes, "resources": {"requests": {"storage": size}}}
        template = {
            "metadata": {"name": "data"},
            "spec": claim | {"storageClassName": storage_class},
        }
        spec = {"replicas": replicas, "volumeClaimTemplates": [template], **spec}
        self.add_controller("statefulsets", "db", pod | spec.pop("pod", {}), **spec)
        self.await_ready(replicas)

    def workload(self, plural="statefulsets", name="db"):
        return self.objects(plural).get(name)

    def await_ready(self, replicas=1, *which):
        def is_ready():
            found = self.workload(*which)
            return found["spec"]["replicas"] == found["status"].get("readyReplicas") == replicas

        until(is_ready, f"{replicas} ready pods")

    def volume_of(self, claim=CLAIM):
        return self.volumes.get(self.claims.get(claim)["spec"]["volumeName"])

    def policy_and_phase(self, name):
        volume = self.volumes.get(name)
        return volume["spec"]["persistentVolumeReclaimPolicy"], volume["status"]["phase"]

    def tree(self, claim=CLAIM, namespace=None):
        return trees.describe(self.files_of(claim, namespace))

    def pod_uids(self):
        return {it["metadata"]["name"]: it["metadata"]["uid"] for it in self.pods.list()}

    def leftovers(self):
        """The records, scratch claims and movers of every transfer."""
        paths = [
            self.api.objects(it).path for it in ("configmaps", "persistentvolumeclaims", "pods")
        ]
        replies = [
            self.api.request("GET", f"{it}?labelSelector=slipway.infra/transfer") for it in paths
        ]
        return [it["metadata"]["name"] for reply in replies for it in reply["items"]]

    def await_copy(self):
        """Returns the mover that copies, once it runs."""

        def running():
            pods = self.api.objects("pods").list()
            return next(
                (it for it in pods if is_copying(it) and it["status"]["phase"] == "Running"), None
            )

        return until(running, "the copy to start")

    def converges(self, module, **args):
        """Runs a task that changes something, and sees that a second run does not."""
        result = self.run(module, **args)
        assert result["changed"]
        assert not self.run(module, **args)["changed"]
        assert self.leftovers() == []
        return result

    def run_with(self, treat, module, **args):
        """`treat` gets each of the run's writes and the run. Returns None if it killed the run."""
        started = threading.Event()

        def of_writes(exchange):
            started.wait()
            return treat(exchange, run) if exchange.seen.is_write else exchange.forward()

        with Interceptor(self.authority, of_writes) as proxy:
            run = self.start(module, environment=self.connection | proxy.variables, **args)
            started.set()
            return run.result(may_be_killed=True)

    def run_until_killed(self, is_last, module, **args):
        """Kills the run after the first write that `is_last` accepts. Returns whether it did."""

        def treat(exchange, run):
            if not is_last(exchange):
                return exchange.forward()
            exchange.carry_out()
            run.process.kill()
            return exchange.reset()

        result = self.run_with(treat, module, **args)
        assert not (result and result.get("failed")), result
        return result is None


def deletes_claim(exchange, name=CLAIM):
    return exchange.command == "DELETE" and exchange.path.partition("?")[0].endswith(
        f"claims/{name}"
    )


class DataSite(Apps, Site):
    """The classes `slow` and `fast` make disks, and `shared` directories that it archives."""

    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.node = FileNode(self.api, folder / "node")
        self.app_container = {"name": "app", "image": "app"}
        self.add_class("slow", provisioner=DISKS)
        late = {"volumeBindingMode": "WaitForFirstConsumer", "allowVolumeExpansion": True}
        self.add_class("fast", provisioner=DISKS, **late)
        self.add_class("shared", provisioner=SHARES, parameters={"archiveOnDelete": "true"})

    def __enter__(self):
        self.node.__enter__()
        until(lambda: self.objects("serviceaccounts").get("default"), "the default account")
        return self

    def __exit__(self, *ending):
        self.node.__exit__(*ending)
        self.clear()

    def files_of(self, claim, namespace=None):
        return self.node.files_of_claim(namespace or self.namespace, claim)

    def files_of_volume(self, name):
        return self.node.files_of(self.volumes.get(name)["spec"])

    def fill(self, claim=CLAIM):
        trees.grow(self.files_of(claim), has_owners=os.geteuid() == 0)
        return self.tree(claim)

    def add_app(self, **settings):
        """Returns the tree of its first claim."""
        self.add_set(**settings)
        return self.fill()

    def add_filled_claim(self, name, storage_class="slow", **spec):
        self.add_claim(name, storageClassName=storage_class, **spec)
        self.await_phase(self.claims, name, "Bound")
        return self.fill(name)

    @contextlib.contextmanager
    def taking_snapshots(self):
        def cut(volume, handle):
            files = self.node.files_of(volume["spec"])
            subprocess.run(["cp", "-a", files, self.folder / handle], check=True)

        def files_of_snapshot(namespace, source):
            return self.folder / controller.handle_of(namespace, source["name"])

        self.api.objects("csidrivers").create(DISKS, spec={"attachRequired": False})
        with snapshots.serving(self.api, cut) as controller:
            snapshots.add_class(self.api, "disks", DISKS, default=True)
            self.node.files_of_source = files_of_snapshot
            yield

    def contents(self):
        """With the StatefulSets, what a transfer may leave, and each volume's files."""
        volumes = [it for it in self.volumes.list() if it["status"]["phase"] != "Pending"]
        described = [trees.describe(self.node.files_of(it["spec"])) for it in volumes]
        files = [{path: facts.get("contents") for path, facts in it.items()} for it in described]
        sets = [essence(it) for it in self.objects("statefulsets").list()]
        movers = [it["metadata"]["name"] for it in self.pods.list() if is_mover(it)]
        return [*super().contents(), *sets, *files, *self.leftovers(), *movers]
