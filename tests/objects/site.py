"""One test's part of the cluster, for the modules that take any kind."""

import contextlib

from ..bed import node
from ..bed.custom_resources import serving
from ..bed.kubelet_logs import serving_logs
from ..bed.processes import until
from ..kubernetes.site import Site, essence
from . import manifests

PASSWORD = "correct-horse-battery"


class ObjectsSite(Site):
    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.group = f"{self.namespace}.example.com"
        # A node that nothing runs, for drains.
        self.idle_node = f"{self.namespace}-node"
        self.config_maps = self.objects("configmaps")
        self.widgets = self.api.objects("widgets", self.namespace, f"{self.group}/v1")
        self.secrets.append(PASSWORD)
        self.logs = {}
        self._started = contextlib.ExitStack()

    def clear(self):
        self._started.close()
        self.api.objects("nodes").delete(self.idle_node)
        for plural in ("daemonsets", "poddisruptionbudgets"):
            for name in self.objects(plural).names():
                self.objects(plural).delete(name)
        definitions = self.api.objects("customresourcedefinitions")
        for name in definitions.names():
            if name.endswith(self.group):
                definitions.purge(name)
        super().clear()

    def contents(self):
        places = (self.namespace, self.new_namespace)
        kinds = [self.api.objects(it, at) for it in ("configmaps", "secrets") for at in places]
        found = [essence(it) for kind in kinds for it in kind.list()]
        found = [it for it in found if it["name"] != "kube-root-ca.crt"]
        # A pod's volume for its token has a random name, and an idle node gets taints.
        pods = [it["metadata"]["name"] for it in self.pods.list()]
        idle = self.api.objects("nodes").get(self.idle_node)
        return [*super().contents(), *found, pods, idle and idle["spec"].get("unschedulable")]

    def start_node(self):
        """It is on loopback, because the API server connects to it for logs."""
        port = self._started.enter_context(serving_logs(self.authority, self.logs))
        running = self._started.enter_context(node.Node(self.api, {}, "127.0.0.1"))
        endpoints = {"kubeletEndpoint": {"Port": port}}
        self.api.objects("nodes").set_status(node.NAME, daemonEndpoints=endpoints)
        return running

    def serve_widgets(self):
        self._started.enter_context(serving(self.api, f"{self.group}/v1", "widgets", "Widget"))

    def add(self, plural, definition):
        """Creates it as someone else."""
        if plural == "pods":
            until(lambda: self.objects("serviceaccounts").get("default"), "the default account")
        fields = dict(definition)
        metadata = fields.pop("metadata")
        return self.objects(plural).create(metadata["name"], metadata, **fields)

    def add_idle_node(self):
        self.api.objects("nodes").create(self.idle_node)

    def idle_pod(self, name, owner="Keeper", metadata=None, **spec):
        """No controller has that kind, so the garbage collector leaves the pod alone."""
        reference = {"apiVersion": "example.com/v1", "kind": owner, "name": "a", "uid": "1"}
        metadata = ({"ownerReferences": [reference]} if owner else {}) | (metadata or {})
        spec = {"nodeName": self.idle_node, "terminationGracePeriodSeconds": 0} | spec
        return manifests.pod(name, metadata=metadata, **spec)

    def task(self, *definitions, **args):
        return {"namespace": self.namespace, "definition": list(definitions)} | args

    def applying(self, *definitions, **args):
        return self.start("k8s", **self.task(*definitions, **args))

    def apply(self, *definitions, **args):
        return self.applying(*definitions, **args).succeeds()
