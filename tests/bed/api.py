"""The tests' own way to the API server, which shares nothing with the modules' client."""

import http.client
import json
import ssl

GROUPS = {
    "apps/v1": ["deployments", "replicasets"],
    "apiextensions.k8s.io/v1": ["customresourcedefinitions"],
    "authorization.k8s.io/v1": ["subjectaccessreviews"],
    "rbac.authorization.k8s.io/v1": [
        "roles",
        "rolebindings",
        "clusterroles",
        "clusterrolebindings",
    ],
    "admissionregistration.k8s.io/v1": [
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
    ],
    "storage.k8s.io/v1": ["storageclasses"],
}


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status


class Api:
    def __init__(self, port, authority, token):
        self.port, self.token = port, token
        self.tls = ssl.create_default_context(cafile=authority)

    def request(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls)
        try:
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if text.startswith("{") else text

    def is_ready(self):
        try:
            return self.request("GET", "/readyz") == "ok"
        except (OSError, ApiError):
            return False

    def objects(self, plural, namespace=None):
        return Objects(self, plural, namespace)


class Objects:
    """One kind of object, in one namespace or in all."""

    def __init__(self, api, plural, namespace):
        group = next((f"apis/{name}" for name in GROUPS if plural in GROUPS[name]), "api/v1")
        scope = f"/namespaces/{namespace}" if namespace else ""
        self.request, self.path = api.request, f"/{group}{scope}/{plural}"

    def list(self):
        return self.request("GET", self.path)["items"]

    def names(self):
        return [found["metadata"]["name"] for found in self.list()]

    def get(self, name):
        return self._unless_gone("GET", name)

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
