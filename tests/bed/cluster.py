"""A Kubernetes control plane: the real etcd, API server, controller manager and scheduler."""

import json
import secrets
from typing import NamedTuple

from .api import Api
from .certificates import Authority
from .processes import Server, following, free_port
from .programs import program

# The modules run as `operator`, or as `tenant`, who has only what a test grants.
USERS = {
    "bed": "system:masters",
    "operator": "system:masters",
    "tenant": "tenants",
    "oidc": "system:masters",
}
# kubectl reads the expiry of an OIDC token, so that one starts as a JWT does.
JWT_START = "e30.eyJleHAiOjQxMDI0NDQ4MDB9."
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # Logged on receipt, so a request is in the log before its sender can have finished.
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "Metadata", "users": ["operator", "tenant"]}],
}
# As on a hardened distribution, a namespace without a Pod Security label is held to baseline.
POD_SECURITY = {
    "apiVersion": "pod-security.admission.config.k8s.io/v1",
    "kind": "PodSecurityConfiguration",
    "defaults": {"enforce": "baseline"},
}
ADMISSION = {
    "apiVersion": "apiserver.config.k8s.io/v1",
    "kind": "AdmissionConfiguration",
    "plugins": [{"name": "PodSecurity", "configuration": POD_SECURITY}],
}
# For the controller manager, so that tests need not wait for it.
HURRIED = {"pvclaimbinder-sync-period": "1s", "kube-api-qps": 200, "kube-api-burst": 400}
# Trades memory and parallelism for less garbage collection and fewer idle threads to wake.
THRIFTY = {"GOGC": "800", "GOMAXPROCS": "1"}


class Request(NamedTuple):
    verb: str
    resource: str

    @property
    def is_write(self):
        return self.verb not in ("get", "list", "watch", "dry-run")


class Cluster:
    def __init__(self, folder, is_hurried=True, environment="kubernetes"):
        self.folder, self.environment = folder, environment
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.authority = Authority(folder)
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.tokens["oidc"] = JWT_START + self.tokens["oidc"]
        self.api = Api(self.port, self.authority.certificate, self.tokens["bed"])
        self.audit_log = folder / "audit.log"
        self.kubeconfig = self.write_kubeconfig(folder / "kubeconfig")

        certificate, key = self.authority.issue("server", "CN=localhost")
        etcd_url = f"http://127.0.0.1:{free_port()}"
        self.etcd = self._etcd(etcd_url)
        self.api_server = self._api_server(etcd_url, certificate, key)
        own_kubeconfig = self.write_kubeconfig(folder / "bed.kubeconfig", user="bed")
        client = {"kubeconfig": own_kubeconfig, "secure-port": 0, "leader-elect": "false"}
        self.controllers = self._controllers(client | (HURRIED if is_hurried else {}), key)
        self.scheduler = Server(program("kube-scheduler", self.environment), folder, client)
        if is_hurried:
            for server in (self.etcd, self.api_server, self.controllers, self.scheduler):
                server.environment |= THRIFTY

    def __enter__(self):
        try:
            self.etcd.start()
            self.start_api_server()
            self.controllers.start()
            self.scheduler.start()
            accounts = self.api.objects("serviceaccounts", "default")
            self.controllers.wait_until(lambda: accounts.get("default"))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for server in (self.scheduler, self.controllers, self.api_server, self.etcd):
            server.stop()

    def start_api_server(self):
        self.api_server.start()
        self.api_server.wait_until(self.api.is_ready)

    def kubeconfig_for(self, user="operator", namespace="default", url=None):
        cluster = {
            "server": url or self.url,
            "certificate-authority": str(self.authority.certificate),
        }
        context = {"cluster": "bed", "user": user, "namespace": namespace}
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "bed", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "bed", "context": context}],
            "current-context": "bed",
        }

    def write_kubeconfig(self, path, **settings):
        path.write_text(json.dumps(self.kubeconfig_for(**settings)))
        return path

    def requests(self):
        """The modules' requests, by the server's own log."""

        def request(event):
            verb = "dry-run" if "dryRun=All" in event["requestURI"] else event["verb"]
            return Request(verb, event.get("objectRef", {}).get("resource", "discovery"))

        return following(self.audit_log, request)

    def _etcd(self, url):
        peer_url = f"http://127.0.0.1:{free_port()}"
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": url,
            "advertise-client-urls": url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "unsafe-no-fsync": "true",
        }
        return Server(program("etcd", self.environment), self.folder, flags)

    def _api_server(self, etcd_url, certificate, key):
        rows = [f"{self.tokens[user]},{user},{user},{group}\n" for user, group in USERS.items()]
        (self.folder / "tokens.csv").write_text("".join(rows))
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))
        (self.folder / "admission.json").write_text(json.dumps(ADMISSION))
        self.audit_log.touch()
        flags = {
            "etcd-servers": etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            # The reconciler refuses a loopback address.
            "endpoint-reconciler-type": "none",
            "secure-port": self.port,
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "client-ca-file": self.authority.certificate,
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": self.url,
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.96.0.0/16",
            "allow-privileged": "true",
            "admission-control-config-file": "admission.json",
            "audit-policy-file": "audit-policy.json",
            "audit-log-path": self.audit_log,
        }
        return Server(program("kube-apiserver", self.environment), self.folder, flags)

    def _controllers(self, client, key):
        flags = client | {
            "service-account-private-key-file": key,
            # Every 20 s it would delete the pods that tests put on a node that does not exist.
            "controllers": "*,-pod-garbage-collector-controller",
            # Its default is under /usr.
            "flex-volume-plugin-dir": self.folder / "flex",
        }
        return Server(program("kube-controller-manager", self.environment), self.folder, flags)
