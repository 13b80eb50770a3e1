"""OpenShift's kinds and its nodes' accounts, on the real API server."""

import base64
import contextlib
import copy
import ipaddress
from urllib.parse import quote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ..bed.api import ApiError, now
from ..bed.processes import until
from ..kubernetes.site import Site

BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
CLIENT, SERVING = "kubernetes.io/kube-apiserver-client-kubelet", "kubernetes.io/kubelet-serving"
KINDS = {
    "clusterversions.config.openshift.io": "ClusterVersion",
    "clusteroperators.config.openshift.io": "ClusterOperator",
    "proxies.config.openshift.io": "Proxy",
    "configs.imageregistry.operator.openshift.io": "Config",
    "schedulers.config.openshift.io": "Scheduler",
    "ingresscontrollers.operator.openshift.io": "IngressController",
    "machineconfigpools.machineconfiguration.openshift.io": "MachineConfigPool",
    "machineconfigs.machineconfiguration.openshift.io": "MachineConfig",
}
NAMESPACES = {"IngressController": "openshift-ingress-operator", "Pod": "openshift-image-registry"}
ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
WORKER = {"name": "worker-0", "ip": "192.168.25.20"}
OLD, NEW = "4.19.9", "4.20.3"


def conditions(**statuses):
    return [
        {"type": kind, "status": str(status), "message": f"{kind} is {status}."}
        for kind, status in statuses.items()
    ]


class OpenShift(Site):
    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.certificates = self.api.objects("certificatesigningrequests")
        self.nodes, self.kinds = self.api.objects("nodes"), {}
        namespaces = self.api.objects("namespaces")
        for namespace in NAMESPACES.values():
            if not namespaces.get(namespace):
                namespaces.create(namespace)
        self.registry_pods = self.api.objects("pods", NAMESPACES["Pod"])
        for name, kind in KINDS.items():
            self._define(name, kind)
        role = {"kind": "ClusterRole", "name": "system:node-bootstrapper"}
        askers = [{"kind": "User", "name": it} for it in (BOOTSTRAPPER, "mallory")]
        askers.append({"kind": "Group", "name": "system:nodes"})
        bindings = self.api.objects("clusterrolebindings")
        if not bindings.get("kubelets"):
            bindings.create("kubelets", roleRef=role, subjects=askers)
        right = {"group": "certificates.k8s.io", "resource": "certificatesigningrequests"}
        until(lambda: self.allows("mallory", verb="create", **right), "the right to ask")

    def _define(self, name, kind):
        plural, _, group = name.partition(".")
        version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
        scope = "Namespaced" if kind in NAMESPACES else "Cluster"
        spec = {"group": group, "scope": scope, "names": {"plural": plural, "kind": kind}}
        spec["versions"] = [version | {"schema": {"openAPIV3Schema": ANYTHING}}]
        definitions, objects = (
            self.api.objects("customresourcedefinitions"),
            self.api.objects(plural, NAMESPACES.get(kind)),
        )
        if not definitions.get(name):
            definitions.create(name, spec=spec)

        def is_served():
            with contextlib.suppress(ApiError):
                return objects.list() is not None and self.api.request("GET", f"/apis/{group}")

        until(is_served, name)
        self.kinds[kind] = objects

    def add(self, kind, name, spec, **status):
        objects = self.kinds[kind]
        objects.create(
            name, apiVersion="/".join(objects.path.split("/")[2:4]), kind=kind, spec=spec
        )
        objects.set_status(name, **status)

    def clear(self):
        super().clear()
        for objects in [self.certificates, self.nodes, *self.kinds.values()]:
            for name in objects.names():
                objects.delete(name)
        for name in self.registry_pods.names():
            self.registry_pods.delete(name)

    def contents(self):
        changeable = self.kinds["ClusterVersion"].list() + self.kinds["Scheduler"].list()
        return [sorted(self.approved()), [it["spec"] for it in changeable]]

    def ask(self, name, node="worker-0", signer=CLIENT, names=(), **odd):
        """Sends a request as a kubelet does, but for what is `odd`."""
        user, is_client = f"system:node:{node}", signer == CLIENT
        subject = x509.Name.from_rfc4514_string(odd.get("subject", f"CN={user},O=system:nodes"))
        builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
        if names:
            alternatives = [
                x509.IPAddress(ipaddress.ip_address(it)) if it[0].isdigit() else x509.DNSName(it)
                for it in names
            ]
            builder = builder.add_extension(x509.SubjectAlternativeName(alternatives), False)
        signed = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256())
        spec = {
            "request": base64.b64encode(signed.public_bytes(serialization.Encoding.PEM)).decode(),
            "signerName": signer,
            "usages": odd.get(
                "usages", ["digital signature", f"{'client' if is_client else 'server'} auth"]
            ),
        }
        sender = copy.copy(self.api)
        sender.headers = sender.headers | {
            "Impersonate-User": odd.get("sender", BOOTSTRAPPER if is_client else user)
        }
        if sender.headers["Impersonate-User"].startswith("system:node:"):
            sender.headers["Impersonate-Group"] = "system:nodes"
        sender.objects("certificatesigningrequests").create(name, spec=spec)

    def approved(self):
        decided = [(it, it["status"].get("conditions", [{}])[0]) for it in self.certificates.list()]
        return {it["metadata"]["name"] for it, said in decided if said.get("type") == "Approved"}

    def report(self, node, is_ready=True, minutes_ago=0):
        if not self.nodes.get(node):
            self.nodes.create(node, spec={"unschedulable": True})
            if node.startswith("master"):
                labels = {"node-role.kubernetes.io/master": ""}
                self.nodes.patch(node, metadata={"labels": labels})
        (ready,) = conditions(Ready=is_ready)
        self.nodes.set_status(node, conditions=[ready | {"lastHeartbeatTime": now(minutes_ago)}])

    def install(self):
        """A cluster at OLD that is ready, and may go to NEW."""
        self.add("ClusterVersion", "version", {"channel": "stable-4.19"})
        self.set_version(OLD, availableUpdates=[{"version": NEW, "image": "release@sha256:1"}])
        well = conditions(Available=True, Degraded=False, Progressing=False)
        for operator in ("dns", "ingress"):
            self.add("ClusterOperator", operator, {}, conditions=well)
        self.add("Scheduler", "cluster", {"mastersSchedulable": False})
        self.add("IngressController", "default", {"replicas": 2})
        for pool in ("master", "worker"):
            self.add("MachineConfigPool", pool, {})
            self.render(pool, "first")
            self.roll_out(pool)

    def render(self, pool, name, **proxy):
        """Gives a pool a new configuration, as the operator does, with the lines of proxy.env."""
        text = "".join(["# Proxy\n", *(f"{key}={value}\n" for key, value in proxy.items())])
        file = {"path": "/etc/mco/proxy.env", "contents": {"source": f"data:,{quote(text, '')}"}}
        self.add("MachineConfig", f"{pool}-{name}", {"config": {"storage": {"files": [file]}}})
        target = {"configuration": {"name": f"{pool}-{name}"}}
        self.kinds["MachineConfigPool"].patch(pool, spec=target)

    def roll_out(self, pool, updated=2, **troubles):
        """Has that many of a pool's two nodes take its configuration."""
        pools = self.kinds["MachineConfigPool"]
        found, is_done = pools.get(pool), updated == 2
        pools.set_status(
            pool,
            observedGeneration=found["metadata"]["generation"],
            machineCount=2,
            updatedMachineCount=updated,
            conditions=conditions(Updated=is_done, Updating=not is_done, **troubles),
            **({"configuration": found["spec"]["configuration"]} if is_done else {}),
        )

    def run_registry(self, node, **volume):
        self.registry_pods.create(
            f"image-registry-{node}",
            spec={
                "nodeName": node,
                "terminationGracePeriodSeconds": 0,
                "containers": [{"name": "registry", "image": "registry"}],
                "volumes": [{"name": "registry-storage"} | volume, {"name": "ca", "emptyDir": {}}],
            },
        )

    def has_schedulable_masters(self):
        return self.kinds["Scheduler"].get("cluster")["spec"]["mastersSchedulable"]

    def set_version(self, version, state="Completed", **status):
        history = [{"version": version, "state": state}]
        self.kinds["ClusterVersion"].set_status("version", history=history, **status)

    def wanted(self):
        return self.kinds["ClusterVersion"].get("version")["spec"]
