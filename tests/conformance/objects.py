from functools import partial

from ..bed import node
from ..objects.manifests import config_map, container, deployment, namespace, pod, secret, service
from ..objects.site import PASSWORD
from .case import Case

case = partial(Case, site="objects")
OLD, NEW = config_map("a", old="1", kept="1"), config_map("a", kept="2")
APP = [secret("db", stringData={"password": PASSWORD}), NEW, service("app", {"port": 80})]


def applied(*definitions, **args):
    return lambda site: site.apply(*definitions, **args)


def task(*definitions, **args):
    return lambda site: site.task(*definitions, **args)


def in_namespace(**args):
    return lambda site: {"namespace": site.namespace} | args


def with_pods(site):
    site.add_idle_node()
    for name in ("a", "b"):
        site.add("pods", site.idle_pod(name))


def with_log(site):
    site.start_node()
    site.add("pods", pod("app", container(), nodeName=node.NAME))


SERVER_SIDE = {"apply": True, "server_side_apply": {"field_manager": "shop"}}
LABELLED = [config_map(name, {"labels": {"old": "1"}}) for name in "ab"]

CASES = [
    case(
        "app-in-a-new-namespace",
        name="k8s",
        args=lambda site: site.task(
            *APP, namespace(site.new_namespace), namespace=site.new_namespace
        ),
    ),
    case(
        "patch",
        name="k8s",
        prepare=applied(OLD, secret("db", stringData={"password": "earlier"})),
        args=task(*APP[:2]),
    ),
    case("apply", name="k8s", prepare=applied(OLD, apply=True), args=task(NEW, apply=True)),
    case(
        "server-side",
        name="k8s",
        prepare=applied(OLD, **SERVER_SIDE),
        args=task(NEW, **SERVER_SIDE),
    ),
    case("replace", name="k8s", prepare=applied(OLD), args=task(NEW, force=True)),
    case(
        "delete-by-label",
        name="k8s",
        prepare=applied(*LABELLED, config_map("c")),
        args=in_namespace(kind="ConfigMap", state="absent", label_selectors=["old"], wait=True),
    ),
    case(
        "read", name="k8s_info", prepare=applied(OLD), args=in_namespace(kind="cm"), changes=False
    ),
    case(
        "add",
        name="k8s_json_patch",
        prepare=applied(OLD),
        args=in_namespace(
            kind="ConfigMap", name="a", patch=[{"op": "add", "path": "/data/new", "value": "1"}]
        ),
    ),
    case(
        "up",
        name="k8s_scale",
        # Paused, so that no pod's random name is part of the state.
        prepare=applied(deployment("app", replicas=0, paused=True), wait=True),
        args=in_namespace(kind="Deployment", name="app", replicas=2, wait=False),
    ),
    case(
        "drain",
        name="k8s_drain",
        prepare=with_pods,
        args=lambda site: {"name": site.idle_node, "delete_options": {"wait_timeout": 60}},
    ),
    case("read", name="k8s_log", prepare=with_log, args=in_namespace(name="app"), changes=False),
]
