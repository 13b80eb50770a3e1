"""One test's part of the cluster: a namespace, and ways to put things there as others would."""

import secrets

from ..bed.processes import until
from ..sites import ModuleRunner

DRIVER = "disks.example.com"
NFS = {"server": "files.example.com", "path": "/exports"}
IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"


class Site(ModuleRunner):
    def __init__(self, cluster, folder):
        self.cluster, self.api, self.folder = cluster, cluster.api, folder
        self.requests = cluster.requests
        self.namespace = f"test-{secrets.token_hex(4)}"
        self.api.objects("namespaces").create(self.namespace)
        # For a module to create.
        self.new_namespace = f"{self.namespace}-new"
        self.claims = self.objects("persistentvolumeclaims")
        self.pods = self.objects("pods")
        self.volumes = self.api.objects("persistentvolumes")
        self.classes = self.api.objects("storageclasses")
        self.kubeconfig = cluster.write_kubeconfig(folder / "kubeconfig", namespace=self.namespace)
        self.connection = {"KUBECONFIG": str(self.kubeconfig)}
        self.secrets = list(cluster.tokens.values())

    def objects(self, plural):
        return self.api.objects(plural, self.namespace)

    def start_waiting(self, module, **args):
        """Returns once the module has done its writes and watches for their effect."""
        with self.requests() as so_far:
            run = self.start(module, **args)
            until(lambda: not run.is_running or "watch" in dict(so_far()), "the module's watch")
        assert run.is_running, run.result()
        return run

    def clear(self):
        """Volumes and classes belong to the whole cluster, and any claim can take a volume."""
        workloads = ["deployments", "replicasets", "pods"]
        for plural in [*workloads, "persistentvolumeclaims", "persistentvolumes", "storageclasses"]:
            for found in self.api.objects(plural).list():
                self.api.beside(plural, found).purge(found["metadata"]["name"])
        for grants in map(self.api.objects, ["clusterrolebindings", "clusterroles"]):
            for name in grants.names(managed_by="slipway"):
                grants.delete(name)

    def add_class(self, name, default=False, **fields):
        metadata = {"annotations": {IS_DEFAULT: "true"}} if default else {}
        return self.classes.create(name, metadata, **{"provisioner": DRIVER, **fields})

    def add_volume(self, name, size="1Gi", metadata=None, **spec):
        source = {} if "csi" in spec else {"nfs": NFS}
        usual = {"capacity": {"storage": size}, "accessModes": ["ReadWriteOnce"], **source}
        return self.volumes.create(name, metadata, spec=usual | spec)

    def add_claim(self, name, size="1Gi", metadata=None, **spec):
        usual = {"resources": {"requests": {"storage": size}}, "accessModes": ["ReadWriteOnce"]}
        return self.claims.create(name, metadata, spec=usual | spec)

    def add_bound_claim(self, name, size="1Gi", storage_class="", **volume_spec):
        """Its volume has the same name."""
        self.add_volume(name, size, storageClassName=storage_class, **volume_spec)
        self.add_claim(name, size, storageClassName=storage_class, volumeName=name)
        self.await_phase(self.claims, name, "Bound")
        self.await_phase(self.volumes, name, "Bound")

    def add_expandable_claim(self, name, size="1Gi"):
        self.add_class("expandable", allowVolumeExpansion=True)
        self.add_bound_claim(name, size, "expandable", csi={"driver": DRIVER, "volumeHandle": name})

    def add_released_volume(self, name):
        self.add_bound_claim(name)
        self.claims.delete(name)
        self.await_phase(self.volumes, name, "Released")

    def add_pod(self, name, claim):
        until(lambda: self.objects("serviceaccounts").get("default"), "the default account")
        spec = {
            "nodeName": "absent-node",
            "containers": [{"name": "app", "image": "app"}],
            "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}],
        }
        return self.pods.create(name, spec=spec)

    def add_event(self, claim, reason, message):
        self.api.add_event("PersistentVolumeClaim", self.claims.get(claim), reason, message)

    def grant(self, *rules):
        """Gives the user `tenant` these rights in the namespace, and returns their kubeconfig."""
        rules = [{"apiGroups": [""], "resources": [what], "verbs": verbs} for what, verbs in rules]
        self.objects("roles").create("tenant", rules=rules)
        self.objects("rolebindings").create(
            "tenant",
            roleRef={"kind": "Role", "name": "tenant"},
            subjects=[{"kind": "User", "name": "tenant"}],
        )
        return self.cluster.kubeconfig_for("tenant", self.namespace)

    @staticmethod
    def await_phase(objects, name, phase):
        until(lambda: objects.get(name)["status"]["phase"] == phase, f"{name} to be {phase}")
