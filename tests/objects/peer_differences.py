"""The tasks on which Slipway differs on purpose. Each names its row in docs/objects.md."""

from dataclasses import replace

from ..bed import node
from .differential import GROUP, NS
from .manifests import (
    claim,
    conditions,
    config_map,
    container,
    crd,
    deployment,
    job,
    namespace,
    secret,
    service,
    widget,
    workload,
)
from .peer_tasks import (
    ABSENT,
    CHECK,
    INVALID,
    NO_DIFF,
    WAIT,
    budget,
    drain,
    idle_pod,
    info,
    k8s,
    labelled,
    quiet,
    scale,
)
from .site import PASSWORD


def differs(row, task, ours, peer, check=lambda ours, peer: True):
    """`ours` and `peer` are the statuses."""
    return replace(
        task,
        difference=(row, lambda *both: [it.status for it in both] == [ours, peer] and check(*both)),
    )


def setup(*definitions, **args):
    return k8s("set up", *definitions, is_setup=True, keywords=NO_DIFF, **args)


def says(words):
    return lambda ours, peer: words in ours.raw["msg"] and words not in peer.raw.get("msg", "")


def only_the_peer_writes(ours, peer):
    return peer.stored and not ours.stored


def ports(outcome):
    return len(outcome.stored["services/dns"]["spec"]["ports"])


def dns(target):
    each = [
        {"name": it.lower(), "port": 53, "protocol": it, "targetPort": target}
        for it in ("TCP", "UDP")
    ]
    return service("dns", *each)


ELSEWHERE = f"{NS}-later"
GADGET = widget(GROUP, "g", kind="Gadget")
PRIVILEGED = container(securityContext={"privileged": True})
HELD = config_map("held", {"finalizers": ["example.com/hold"]})
BRIEF = WAIT | {"wait_timeout": 1}
STUCK = deployment("stuck", container(image="a:unreachable"))
# On the simulated node, since a budget does not protect a pod that is not running.
GUARDED = [
    budget(app="guarded"),
    idle_pod("guarded", owner=None, labels={"app": "guarded", "side": NS}, nodeName=node.NAME),
]

DIFFERENCES = [
    differs(
        "A Secret",
        k8s("secret", secret("s", stringData={"a": PASSWORD})),
        "changed",
        "changed",
        lambda ours, peer: (
            ours.raw["result"]["data"] == {"a": "********"} != peer.raw["result"]["data"]
            and ours.stored == peer.stored
        ),
    ),
    differs(
        "A failure",
        k8s("message", INVALID),
        "failed",
        "failed",
        lambda ours, peer: (
            '"kind":"Status"' in peer.raw["msg"]
            and "reason" in peer.raw
            and "reason" not in ours.raw
            and "Cannot create" in ours.raw["msg"]
        ),
    ),
    differs(
        "A diff",
        k8s("diff of a creation", config_map("shown")),
        "changed",
        "changed",
        lambda ours, peer: ours.raw["diff"]["after"]["data"] and "diff" not in peer.raw,
    ),
    differs(
        "A diff",
        k8s("diff of a patch", config_map("shown", b="2")),
        "changed",
        "changed",
        lambda ours, peer: (
            "metadata" not in ours.raw["diff"]["after"]
            and "resourceVersion" in peer.raw["diff"]["after"]["metadata"]
        ),
    ),
    differs(
        "Only hidden fields change",
        k8s("hidden", config_map("shown", b="3"), hidden_fields=["data", "metadata.managedFields"]),
        "changed",
        "ok",
        lambda ours, peer: ours.stored == peer.stored != {},
    ),
    differs(
        "Check mode, with a namespace",
        k8s(
            "namespace", namespace(ELSEWHERE), config_map("a"), namespace=ELSEWHERE, keywords=CHECK
        ),
        "changed",
        "failed",
    ),
    differs(
        "Check mode, with a namespace",
        k8s("kind", crd(GROUP, "Gadget"), GADGET, keywords=CHECK),
        "changed",
        "failed",
    ),
    differs(
        "An object listed before",
        k8s("order", GADGET, crd(GROUP, "Gadget")),
        "changed",
        "failed",
        lambda ours, _: (
            [it["result"]["kind"] for it in ours.raw["result"]["results"]]
            == ["Gadget", "CustomResourceDefinition"]
        ),
    ),
    differs(
        "A list with an invalid object",
        k8s("invalid", config_map("first"), INVALID),
        "failed",
        "failed",
        only_the_peer_writes,
    ),
    differs(
        "`apply` with `state: patched`",
        k8s("apply and patched", config_map("absent"), apply=True, state="patched"),
        "ok",
        "changed",
        only_the_peer_writes,
    ),
    setup(dns(53), apply=True),
    differs(
        "`apply`, with one port",
        k8s("ports", dns(54), apply=True),
        "changed",
        "changed",
        lambda *both: [*map(ports, both)] == [2, 1],
    ),
    setup(widget(GROUP, "r", spec={"a": 1})),
    differs(
        "`force` on a custom",
        k8s("replace", widget(GROUP, "r", spec={"b": 1}), force=True),
        "changed",
        "failed",
    ),
    differs(
        "`validate`",
        k8s(
            "lenient",
            config_map("lenient") | {"colour": 1},
            validate={"strict": False, "version": "1.34"},
        ),
        "changed",
        "changed",
        lambda ours, peer: "warnings" not in ours.raw and peer.raw["warnings"],
    ),
    differs(
        "`username`",
        k8s("password", config_map("shown"), username="a", password=PASSWORD),
        "failed",
        "ok",
        says("username:"),
    ),
    differs(
        "`username`",
        k8s("headers", config_map("shown"), proxy_headers={"user_agent": "a"}),
        "failed",
        "ok",
        says("proxy_headers:"),
    ),
    setup(labelled("spared", tier="a"), HELD),
    differs(
        "`state: absent`, with a name and",
        k8s("unselected", config_map("spared"), label_selectors=["tier=b"], **ABSENT),
        "ok",
        "changed",
        only_the_peer_writes,
    ),
    differs(
        "`state: absent`, without",
        k8s("no namespace", config_map("shown"), namespace="{{ omit }}", **ABSENT),
        "failed",
        "ok",
    ),
    setup(secret("blank", {"labels": {"a": "b"}})),
    differs(
        "A blank selector",
        k8s("blank", kind="Secret", name="", label_selectors=["a=b"], **ABSENT),
        "failed",
        "changed",
        only_the_peer_writes,
    ),
    k8s("start a deletion", HELD, **ABSENT),
    differs(
        "An object that is being deleted", k8s("delete it again", HELD, **ABSENT), "ok", "changed"
    ),
    differs(
        "An object that is being deleted",
        k8s("want it", config_map("held"), **BRIEF),
        "failed",
        "ok",
        says("example.com/hold"),
    ),
    differs(
        "`wait`, and the pods",
        k8s("rejected", deployment("rejected", PRIVILEGED), **WAIT, wait_timeout=3),
        "failed",
        "failed",
        says("PodSecurity"),
    ),
    differs(
        "`wait` on a Job",
        k8s("failing", job("failing", container(image="a:failing")), **WAIT),
        "failed",
        "changed",
        says("exit code 3"),
    ),
    differs(
        "`wait` on a custom",
        k8s("unready", widget(GROUP, "u", status={"conditions": conditions(Ready=False)}), **BRIEF),
        "failed",
        "changed",
        says("Ready is False"),
    ),
    differs(
        "`wait` on a claim",
        k8s("pending", claim("data", storageClassName="none"), **WAIT),
        "failed",
        "changed",
        says("storage class none does not exist"),
    ),
    differs(
        "`wait_condition` with",
        k8s(
            "unknown",
            widget(GROUP, "n", status={"conditions": conditions(Ready="Unknown")}),
            wait_condition={"type": "Ready", "status": "Unknown"},
            **BRIEF,
        ),
        "changed",
        "failed",
    ),
    differs(
        "`k8s_info`, with an invalid",
        info("bad selector", kind="ConfigMap", label_selectors=["a in b"]),
        "failed",
        "ok",
    ),
    differs(
        "`k8s_info`, with a name",
        info("any namespace", kind="Widget", api_version=f"{GROUP}/v1", name="r", namespace=None),
        "ok",
        "ok",
        lambda ours, peer: ours.raw["resources"] and not peer.raw["resources"],
    ),
    differs(
        "`k8s_info`, with `wait`",
        info("never", kind="ConfigMap", name="nothing", **BRIEF),
        "ok",
        "ok",
        lambda ours, peer: (
            ours.raw["warnings"]
            and "warnings" not in peer.raw
            and ours.raw["resources"] == peer.raw["resources"]
        ),
    ),
    setup(STUCK, quiet("idle")),
    differs(
        "`k8s_scale`, unchanged", scale("unready", 1, name="stuck", wait_timeout=1), "failed", "ok"
    ),
    differs(
        "`k8s_scale`, with only",
        scale("everything", 0, name=None, namespace=None, kind="StatefulSet", keywords=CHECK),
        "failed",
        "changed",
    ),
    setup(
        idle_pod("precious", owner=None, volumes=[{"name": "a", "emptyDir": {}}]),
        idle_pod("slow", terminationGracePeriodSeconds=60),
    ),
    differs(
        "`k8s_drain` in check mode",
        drain("predict", pod_selectors=["app=slow"], keywords=CHECK),
        "changed",
        "skipped",
    ),
    differs(
        "A diff",
        drain("diff of a drain", state="uncordon", keywords={}),
        "changed",
        "changed",
        lambda ours, peer: (
            ours.raw["diff"]["after"] == {"unschedulable": False} and "diff" not in peer.raw
        ),
    ),
    differs(
        "`delete_emptydir_data`",
        drain(
            "emptyDir",
            pod_selectors=["app=precious"],
            delete_options={"delete_emptydir_data": True},
        ),
        "failed",
        "changed",
        only_the_peer_writes,
    ),
    differs(
        "Pods outlast",
        drain(
            "slow", pod_selectors=["app=slow"], delete_options={"wait_timeout": 1, "wait_sleep": 1}
        ),
        "failed",
        "changed",
    ),
    setup(idle_pod("logger", owner="DaemonSet", volumes=[{"name": "a", "emptyDir": {}}])),
    differs(
        "A DaemonSet's pod",
        drain(
            "agent",
            pod_selectors=["app=logger"],
            delete_options={"delete_emptydir_data": True, "ignore_daemonsets": True},
        ),
        "ok",
        "changed",
        only_the_peer_writes,
    ),
    differs(
        "`wait` on a ReplicaSet",
        k8s("set", workload("ReplicaSet", "set", container(image="a:unreachable")), **BRIEF),
        "failed",
        "changed",
    ),
    differs(
        "`k8s_info`, in check mode",
        info("no wait", kind="Deployment", name="stuck", keywords=CHECK, **BRIEF),
        "ok",
        "failed",
    ),
    setup(*GUARDED),
    info("running", "ok", kind="Pod", name="guarded", **WAIT),
    differs(
        "A disruption budget",
        drain(
            "guarded",
            name=node.NAME,
            pod_selectors=[f"app=guarded,side={NS}"],
            delete_options={"force": True, "wait_timeout": 1},
        ),
        "failed",
        "failed",
        says("Stopped waiting"),
    ),
    drain("let the other side schedule", name=node.NAME, state="uncordon"),
]
