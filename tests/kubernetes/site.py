"""One test's part of the cluster: a namespace, and ways to put things there as others would."""

import secrets
from pathlib import Path

import yaml

from ..bed.processes import until
from ..sites import ModuleRunner

DRIVER = "disks.example.com"
NFS = {"server": "files.example.com", "path": "/exports"}
IS_DEFAULT = "storageclass.kubernetes.io/is-default-class"
PROVISIONED_THROUGH = "volume.kubernetes.io/storage-provisioner"
RBAC = Path(__file__).parents[2] / "docs/rbac.yml"
IN_NAMESPACE = [
    "serviceaccounts",
    "roles",
    "rolebindings",
    "services",
    "deployments",
    "networkpolicies",
]
IN_THE_CLUSTER = ["clusterroles", "clusterrolebindings", "storageclasses", "persistentvolumes"]


class Site(ModuleRunner):
    def __init__(self, cluster, folder):
        self.cluster, self.api, self.folder = cluster, cluster.api, folder
        self.requests, self.authority = cluster.requests, cluster.authority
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
        workloads = ["cronjobs", "jobs", "statefulsets", "deployments", "replicasets", "pods"]
        for plural in [
            *workloads,
            "persistentvolumeclaims",
            "persistentvolumes",
            "storageclasses",
            "csidrivers",
        ]:
            for found in self.api.objects(plural).list():
                self.api.beside(plural, found).purge(found["metadata"]["name"])
        records = f"{self.api.objects('configmaps').path}?labelSelector=slipway.infra/transfer"
        for record in self.api.request("GET", records)["items"]:
            self.api.beside("configmaps", record).delete(record["metadata"]["name"])
        # The simulated node lists them all at each turn.
        for service in self.api.objects("services").list(managed_by="slipway"):
            self.api.beside("services", service).delete(service["metadata"]["name"])
        for grants in map(self.api.objects, ["clusterrolebindings", "clusterroles"]):
            for name in grants.names(managed_by="slipway") + grants.names(managed_by="tests"):
                grants.delete(name)

    def contents(self):
        """Each object but for its status, with the labels and annotations that are ours."""
        plurals = [*IN_NAMESPACE, "persistentvolumeclaims"]
        kinds = [
            self.api.objects(it, where)
            for it in plurals
            for where in (self.namespace, self.new_namespace)
        ]
        found = [it for kind in [*kinds, self.volumes, self.classes] for it in kind.list()]
        for plural in ("clusterroles", "clusterrolebindings"):
            found += self.api.objects(plural).list(managed_by="slipway")
        return [essence(it) for it in found if it["metadata"]["name"] != "default"]

    def add_class(self, name, default=False, **fields):
        metadata = {"annotations": {IS_DEFAULT: "true"}} if default else {}
        return self.classes.create(name, metadata, **{"provisioner": DRIVER, **fields})

    def add_volume(self, name, size="1Gi", metadata=None, **spec):
        source = {} if {"csi", "hostPath", "local"} & spec.keys() else {"nfs": NFS}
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
        self.claims.patch(name, metadata={"annotations": {PROVISIONED_THROUGH: DRIVER}})

    def add_released_volume(self, name):
        self.add_bound_claim(name)
        self.claims.delete(name)
        self.await_phase(self.volumes, name, "Released")

    def add_pod(self, name, claim=None, **source):
        until(lambda: self.objects("serviceaccounts").get("default"), "the default account")
        return self.pods.create(name, spec=pod_spec(claim, **source))

    def add_controller(self, plural, name, pod, **spec):
        """A Deployment or a StatefulSet, whose real controller makes its pods."""
        template = {"metadata": {"labels": {"app": name}}, "spec": pod}
        spec |= {"selector": {"matchLabels": {"app": name}}, "template": template}
        return self.objects(plural).create(name, spec=spec)

    def add_event(self, claim, reason, message):
        self.api.add_event("PersistentVolumeClaim", self.claims.get(claim), reason, message)

    def grant(self, *rules):
        """Gives the user `tenant` these rights in the namespace, and returns their kubeconfig."""
        rules = [{"apiGroups": [""], "resources": [what], "verbs": verbs} for what, verbs in rules]
        self.bind_tenant(f"{self.namespace}-tenant", rules, self.namespace)
        return self.cluster.kubeconfig_for("tenant", self.namespace)

    def become_tenant(self, *roles, namespace=None):
        """From now on the modules have only these of the documented roles."""
        documented = {
            it["metadata"]["name"]: it["rules"] for it in yaml.safe_load_all(RBAC.read_text())
        }
        for role in roles:
            self.bind_tenant(f"{self.namespace}-{role}", documented[f"slipway-{role}"], namespace)
        self.cluster.write_kubeconfig(self.kubeconfig, user="tenant", namespace=self.namespace)

    def bind_tenant(self, name, rules, namespace):
        metadata = {"labels": {"app.kubernetes.io/managed-by": "tests"}}
        self.api.objects("clusterroles").create(name, metadata, rules=rules)
        self.api.objects("rolebindings" if namespace else "clusterrolebindings", namespace).create(
            name,
            metadata,
            roleRef={"kind": "ClusterRole", "name": name},
            subjects=[{"kind": "User", "name": "tenant"}],
        )
        first = rules[0]
        right = {"group": first["apiGroups"][0], "resource": first["resources"][0]}
        right |= {"verb": first["verbs"][0], "namespace": namespace}
        until(lambda: self.allows("tenant", **right), "the rights to take effect")

    def allows(self, user, **right):
        reviews = self.api.objects("subjectaccessreviews")
        return reviews.create("", spec={"user": user, "resourceAttributes": right})["status"][
            "allowed"
        ]

    @staticmethod
    def await_phase(objects, name, phase):
        until(lambda: objects.get(name)["status"]["phase"] == phase, f"{name} to be {phase}")


def pod_spec(claim=None, **source):
    source = {"persistentVolumeClaim": {"claimName": claim}} if claim else source
    return {
        "nodeName": "absent-node",
        "containers": [{"name": "app", "image": "app"}],
        "volumes": [{"name": "data", **source}] if source else [],
    }


def essence(found):
    metadata = found.pop("metadata")
    found.pop("status", None)
    found.get("spec", {}).get("claimRef", {}).pop("resourceVersion", None)
    entries = [it for it in metadata.get("managedFields", []) if it["manager"] == "slipway"]
    owned = [it["fieldsV1"].get("f:metadata", {}) for it in entries]
    for name in ("labels", "annotations"):
        ours = {key for fields in owned for key in fields.get(f"f:{name}", {})}
        pairs = metadata.get(name, {}).items()
        # The controllers' own notes come and go.
        kept = [
            (key, value)
            for key, value in pairs
            if f"f:{key}" in ours or "kubernetes.io/" not in key
        ]
        found[name] = {key: [value, f"f:{key}" in ours] for key, value in kept}
    return found | {"name": metadata["name"], "namespace": metadata.get("namespace")}
