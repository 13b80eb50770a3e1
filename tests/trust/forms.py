"""The forms that a kubeconfig and its surroundings take in real distributions and clouds."""

import base64
import contextlib
import json
import ssl

import yaml

from ..bed.certificates import server_context
from ..bed.relay import Relay

CONNECTS, PROXIED, REFUSED = "connects", "connects through the proxy", "refused"
FORMS = {}


def form(ending=CONNECTS, **variants):
    """Registers a function that shapes a Setup: as it is, or once for each variant's arguments."""

    def register(shape):
        for name, words in (variants or {"": ()}).items():
            title = f"{shape.__name__}-{name}".strip("-")
            FORMS[title] = ending, lambda setup, words=words: shape(setup, *words)
        return shape

    return register


def data(path):
    return base64.b64encode(path.read_bytes()).decode()


class Setup(contextlib.ExitStack):
    """A working kubeconfig with a token, for a form to alter."""

    def __init__(self, k8s):
        super().__init__()
        self.k8s, self.folder, self.authority = k8s, k8s.folder, k8s.authority
        self.port, self.token = k8s.cluster.port, k8s.cluster.tokens["operator"]
        self.config = k8s.cluster.kubeconfig_for(namespace=k8s.namespace)
        self.cluster = self.config["clusters"][0]["cluster"]
        self.user = self.config["users"][0]["user"]
        self.path = self.folder / "kube dir" / "config"
        self.path.parent.mkdir()
        self.environment = {"KUBECONFIG": str(self.path)}
        # What kubectl is told, where the modules take a variable that it does not know.
        self.flags = []
        self.encode = lambda: yaml.safe_dump(self.config).encode()
        self.mounts, self.proxy, self.namespace = [], None, None

    def file(self, name, text, mode=0o600):
        path = self.path.with_name(name)
        path.write_text(text)
        path.chmod(mode)
        return path

    def become(self, **user):
        self.user.clear()
        self.user.update({key.replace("_", "-"): value for key, value in user.items()})

    def add_proxy(self, **settings):
        self.proxy = self.enter_context(Relay(**settings))
        return self.proxy

    def move_away(self):
        """Gives the server a name that is not loopback's."""
        self.cluster["server"] = f"https://api.cluster.test:{self.port}"
        hosts = self.file("hosts", "127.0.0.1 localhost api.cluster.test\n")
        self.mounts.append(f"mount --bind '{hosts}' /etc/hosts")

    def plugin(self, status, version="v1", before="", **fields):
        version = f"client.authentication.k8s.io/{version}"
        printed = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
        path = self.file("plugin", f"#!/bin/sh -e\n{before}\ncat <<'END'\n{printed}\nEND\n", 0o700)
        usual = {"apiVersion": version, "command": str(path), "interactiveMode": "IfAvailable"}
        self.become(exec=usual | fields)

    def front(self, certificate, key, trusted):
        """Puts another certificate before the server, as a load balancer does."""
        onward = ssl.create_default_context(cafile=self.authority.certificate)
        relay = self.enter_context(Relay(self.port, server_context(certificate, key), onward))
        self.cluster |= {"server": relay.url, "certificate-authority": str(trusted)}
        return relay
