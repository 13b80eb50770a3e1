"""The tests' own way to the API server, which shares nothing with the modules' client."""

import copy
import json
import time

import urllib3

GROUPS = {
    "apps/v1": ["daemonsets", "deployments", "replicasets", "statefulsets"],
    "batch/v1": ["cronjobs", "jobs"],
    "policy/v1": ["poddisruptionbudgets"],
    "apiregistration.k8s.io/v1": ["apiservices"],
    "cilium.io/v2": ["ciliumnetworkpolicies"],
    "networking.k8s.io/v1": ["networkpolicies"],
    "apiextensions.k8s.io/v1": ["customresourcedefinitions"],
    "authorization.k8s.io/v1": ["subjectaccessreviews"],
    "rbac.authorization.k8s.io/v1": [
        "roles",
        "rolebindings",
        "clusterroles",
        "clusterrolebindings",
    ],
    "admissionregistration.k8s.io/v1": [
        "mutatingwebhookconfigurations",
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
    ],
    "certificates.k8s.io/v1": ["certificatesigningrequests"],
    "config.openshift.io/v1": ["clusteroperators", "clusterversions", "proxies", "schedulers"],
    "machineconfiguration.openshift.io/v1": ["machineconfigpools", "machineconfigs"],
    "operator.openshift.io/v1": ["ingresscontrollers"],
    "imageregistry.operator.openshift.io/v1": ["configs"],
    "flowcontrol.apiserver.k8s.io/v1": ["flowschemas", "prioritylevelconfigurations"],
    "snapshot.storage.k8s.io/v1": [
        "volumesnapshotclasses",
        "volumesnapshotcontents",
        "volumesnapshots",
    ],
    "storage.k8s.io/v1": ["csidrivers", "storageclasses"],
}


def now(minutes_ago=0):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60 * minutes_ago))


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status


class Api:
    def __init__(self, port, authority, token):
        self.headers = {"Authorization": f"Bearer {token}"}
        self.pool = urllib3.HTTPSConnectionPool(
            "127.0.0.1", port, maxsize=8, retries=False, ca_certs=authority
        )

    def request(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = self.headers | {"Content-Type": kind}
        reply = self.pool.urlopen(method, path, body and json.dumps(body), headers)
        text = reply.data.decode()
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if text.startswith("{") else text

    def stream(self, path):
        reply = self.pool.urlopen("GET", path, headers=self.headers, preload_content=False)
        with reply:
            yield from map(json.loads, reply)

    def acting_as(self, namespace, account):
        other = copy.copy(self)
        user = f"system:serviceaccount:{namespace}:{account}"
        other.headers = self.headers | {"Impersonate-User": user}
        return other

    def is_ready(self):
        try:
            return self.request("GET", "/readyz") == "ok"
        except (urllib3.exceptions.HTTPError, ApiError):
            return False

    def objects(self, plural, namespace=None, api_version=None):
        return Objects(self, plural, namespace, api_version)

    def beside(self, plural, found):
        """The objects of a kind in another object's namespace."""
        return self.objects(plural, found["metadata"].get("namespace"))

    def add_event(self, kind, found, reason, message):
        about = {"kind": kind} | {
            key: found["metadata"][key] for key in ("namespace", "name", "uid")
        }
        fields = {"involvedObject": about, "reason": reason, "message": message}
        name = f"{about['name']}.{time.time_ns():x}"
        self.beside("events", found).create(name, lastTimestamp=now(), **fields)


class Objects:
    """One kind of object, in one namespace or in all."""

    def __init__(self, api, plural, namespace, api_version):
        api_version = api_version or next((it for it in GROUPS if plural in GROUPS[it]), None)
        group = f"apis/{api_version}" if api_version else "api/v1"
        scope = f"/namespaces/{namespace}" if namespace else ""
        self.request, self.stream, self.path = api.request, api.stream, f"/{group}{scope}/{plural}"

    def list(self, managed_by=None):
        query = f"?labelSelector=app.kubernetes.io/managed-by%3D{managed_by}" if managed_by else ""
        return self.request("GET", self.path + query)["items"]

    def names(self, managed_by=None):
        return [found["metadata"]["name"] for found in self.list(managed_by)]

    def get(self, name):
        return self._unless_gone("GET", name)

    def watch(self, name):
        """Yields it as it is, and again at each change."""
        query = f"watch=1&resourceVersion=0&fieldSelector=metadata.name%3D{name}"
        for event in self.stream(f"{self.path}?{query}"):
            assert event["type"] != "ERROR", event
            yield event["object"]

    def create(self, name, metadata=None, **fields):
        manifest = {"metadata": {"name": name, **(metadata or {})}, **fields}
        return self.request("POST", f"{self.path}?fieldManager=someone-else", manifest)

    def patch(self, name, **fields):
        return self.request("PATCH", f"{self.path}/{name}?fieldManager=someone-else", fields)

    def set_status(self, name, **status):
        return self.request("PATCH", f"{self.path}/{name}/status", {"status": status})

    def delete(self, name):
        self._unless_gone("DELETE", name, {"gracePeriodSeconds": 0})

    def purge(self, name):
        """Deletes it whatever holds it."""
        self.delete(name)
        self._unless_gone("PATCH", name, {"metadata": {"finalizers": None}})

    def _unless_gone(self, method, name, body=None):
        try:
            return self.request(method, f"{self.path}/{name}", body)
        except ApiError as error:
            if error.status != 404:
                raise
        return None
