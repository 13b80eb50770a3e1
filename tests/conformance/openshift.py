from ..openshift.site import NEW, SERVING, WORKER, OpenShift
from .case import Case


def with_requests(site):
    site.ask("client")
    site.ask("serving", signer=SERVING, names=["worker-0"])
    site.ask("stranger", node="worker-9")


# Nothing plays the kubelets or the operators here, so there is nothing to wait for.
NOW = {"wait": False}

CASES = [
    Case("approve", "openshift", "openshift_nodes", NOW | {"nodes": [WORKER]}, with_requests),
    Case(
        "routers",
        "openshift",
        "openshift_nodes",
        NOW | {"nodes": [], "room_for_routers": True, "leaving": ["worker-1"]},
        OpenShift.install,
    ),
    Case(
        "upgrade",
        "openshift",
        "openshift_version",
        NOW | {"channel": "stable-4.20", "version": NEW},
        OpenShift.install,
    ),
]
