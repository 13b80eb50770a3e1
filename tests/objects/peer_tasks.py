"""The tasks on which both collections must agree. Each starts where the last one ended."""

import yaml

from ..bed import node
from .differential import GROUP, NS, URL, Task
from .manifests import (
    conditions,
    config_map,
    container,
    crd,
    deployment,
    job,
    manifest,
    namespace,
    pod,
    service,
    widget,
    workload,
)

CHECK, NO_DIFF = {"check_mode": True}, {"diff": False}
WAIT = {"wait": True, "wait_sleep": 1}
NODE = f"{NS}-node"
SCALARS = """
    0644, 0o17, 089, 0x1F, 0b101, -0x_f, 1_000, +12, 190:20:30, 12:60, 1.5, 1.10, 1e3, 1.5e+3, .5,
    -.5, 1:30.5, yes, No, ON, off, y, n, tRue, ~, Null, 2001-12-14, 2001-12-14t21:59:43.10-05:00,
    2001-12-14 21:59:43, 2001-1-2 3:04:05.1234567 Z, 2001-12-14T21:59:43Z, "0644", 'yes', !!str 12,
    1.2.3, 100m, 10Gi
"""
FILES = {
    "files/two.yml": "# A comment\n---\n---\n"
    + yaml.safe_dump_all([config_map("one"), config_map("two")])
    + "---\n",
    "files/windows.yml": "\ufeffkind: cm\r\nmetadata: {name: crlf}\r\ndata:\r\n a: |\r\n  b\r\n  c",
    "files/list.json": '{"kind": "ConfigMapList", "items": [{"metadata": {"name": "item"}}]}',
    "files/empty.yml": "# Nothing\n",
    "files/scalars.yml": f"""
apiVersion: {GROUP}/v1
kind: Widget
metadata: {{name: scalars}}
spec:
  values: [{SCALARS}]
  base: &base {{a: 1, 80: http, on: off}}
  derived: {{<<: *base, a: 2}}
""",
    "files/scale.yml": yaml.safe_dump(deployment("web", metadata={"namespace": NS})),
    "templates/plain.j2": """
{% for name in names %}
---
kind: ConfigMap
metadata: {name: "{{ name }}"}
data: {path: 'a\\b', host: "{{ inventory_hostname }}"}
{% endfor %}
""",
    "templates/marks.j2": """
kind: ConfigMap
metadata: {name: marks}
data:
  text: |
    <% if true %>
    [[ 1 + 1 ]] {{ kept }}
    <% endif %>
""",
}
DOWNLOAD = yaml.safe_dump(config_map("downloaded"))


def k8s(title, *definitions, expect="changed", keywords=None, is_setup=False, **args):
    given = (
        {"definition": definitions[0] if len(definitions) == 1 else list(definitions)}
        if definitions
        else {}
    )
    return Task(title, "k8s", {"namespace": NS} | given | args, keywords or {}, is_setup, expect)


def other(module, title, expect, keywords=None, **args):
    given = {it: value for it, value in ({"namespace": NS} | args).items() if value is not None}
    return Task(title, module, given, keywords or {}, expect=expect)


def info(title, expect="ok", **args):
    return other("k8s_info", title, expect, **args)


def patch(title, *operations, expect="changed", **args):
    return other(
        "k8s_json_patch",
        title,
        expect,
        **{"kind": "ConfigMap", "name": "plain"} | args,
        patch=operations,
    )


def scale(title, replicas, expect="changed", **args):
    usual = {"kind": "Deployment", "name": "web", "wait_sleep": 1}
    return other("k8s_scale", title, expect, replicas=replicas, **usual | args)


def log(title, expect="ok", **args):
    return other("k8s_log", title, expect, **args)


def drain(title, expect="changed", **args):
    return other(
        "k8s_drain", title, expect, **{"name": NODE, "namespace": None, "keywords": NO_DIFF} | args
    )


def labelled(name, **labels):
    return config_map(name, {"labels": labels})


def idle_pod(name, owner="Keeper", labels=None, **spec):
    reference = {"apiVersion": "example.com/v1", "kind": owner, "name": "a", "uid": "1"}
    metadata = {"labels": labels or {"app": name}} | (
        {"ownerReferences": [reference]} if owner else {}
    )
    return pod(
        name, metadata=metadata, **{"nodeName": NODE, "terminationGracePeriodSeconds": 0} | spec
    )


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


def budget(**labels):
    spec = {"minAvailable": 1, "selector": {"matchLabels": labels}}
    return manifest("policy/v1", "PodDisruptionBudget", "budget", spec=spec)


def quiet(name, *containers):
    return deployment(name, *containers, replicas=0)


def side(manager, **more):
    return {"apply": True, "server_side_apply": {"field_manager": manager} | more}


UNKNOWN_FIELD = config_map("unknown") | {"colour": "red"}
INVALID = config_map("invalid", {"labels": {"a": "not valid!"}})
ACCENTS = config_map("hashed", b="é\U0001f600\x7f\n", a="1")
LIMITS = {"limits": {"cpu": "0.5", "memory": "1024Mi"}}
APP = quiet(
    "app", container(env=env(A="1", B="2"), resources=LIMITS, ports=[{"containerPort": 80}])
)
SIDECAR = {"spec": {"template": {"spec": {"containers": [container("sidecar")]}}}}
NEW_NAMESPACE = f"{NS}-new"
ROLE = manifest("rbac.authorization.k8s.io/v1", "Role", "system:a-b", rules=[])

PRESENT = [
    k8s("create, in check mode", config_map("plain"), keywords=CHECK),
    k8s("create", config_map("plain")),
    k8s(
        "create again",
        config_map("plain"),
        expect="ok",
        persist_config=False,
        hidden_fields=["data.a"],
    ),
    k8s("patch, in check mode", config_map("plain", b="2"), keywords=CHECK),
    k8s("patch", config_map("plain", b="2")),
    k8s("patch without a diff", config_map("plain", c="3"), keywords=NO_DIFF),
    k8s("null removes a key", config_map("plain", c=None)),
    k8s("an object twice", config_map("twice", a="1", b="1"), config_map("twice", a="2")),
    k8s("a budget", budget(a="1", b="2")),
    k8s("its selector is replaced", budget(a="1"), keywords=NO_DIFF),
    k8s("options alone", kind="ServiceAccount", name="robot", api="v1"),
    k8s("options fill in", inline={"data": {"a": "1"}}, kind="cm", name="filled", version="v1"),
    k8s(
        "the definition wins",
        config_map("own", {"namespace": NS}),
        name="other",
        namespace="default",
        kind="Pod",
    ),
    k8s("text", resource_definition=yaml.safe_dump(config_map("text"))),
    k8s(
        "a mixed list",
        yaml.safe_dump_all([config_map("m1"), config_map("m2")]),
        config_map("plain"),
    ),
    k8s(
        "a List",
        {
            "kind": "List",
            "apiVersion": "v1",
            "items": [config_map("l1"), service("l2", {"port": 80})],
        },
    ),
    k8s("a name with a colon", ROLE),
    k8s("that name again", ROLE, expect="ok"),
    k8s("a kind outside namespaces", namespace(NEW_NAMESPACE)),
    k8s("that kind again", namespace(NEW_NAMESPACE), expect="ok"),
    k8s("a file of several documents", src="two.yml"),
    k8s("a file from Windows", src="windows.yml"),
    k8s("a typed list in JSON", src="list.json"),
    k8s("an empty file", src="empty.yml", expect="ok"),
    k8s("a missing file", src="missing.yml", expect="failed"),
    k8s("a URL that redirects", src=f"{URL}/moved"),
    k8s("a missing URL", src=f"{URL}/missing", expect="failed"),
    k8s("a template", template="plain.j2", keywords={"vars": {"names": ["t1", "t2"]}}),
    k8s(
        "templates with settings",
        template=[
            "plain.j2",
            {
                "path": "marks.j2",
                "trim_blocks": False,
                "lstrip_blocks": True,
                "newline_sequence": "\\r\\n",
            }
            | {"variable_start_string": "[[", "variable_end_string": "]]"}
            | {"block_start_string": "<%", "block_end_string": "%>"},
        ],
        keywords={"vars": {"names": ["t1"]}},
    ),
    k8s("a template and a file", template="marks.j2", src="two.yml", expect="failed"),
    k8s("patched", config_map("plain", d="4"), state="patched"),
    k8s("patched, but missing", config_map("nothing"), state="patched", expect="ok"),
    k8s("force", config_map("plain", a="1", e="5"), force=True),
    k8s("force again", config_map("plain", a="1", e="5"), force=True, expect="ok"),
    k8s("a stale version", config_map("plain", {"resourceVersion": "1"}, a="2"), expect="failed"),
    k8s("an invalid object", INVALID, expect="failed"),
    k8s("an unknown kind", manifest("v1", "Nonsense", "a"), expect="failed"),
    k8s("no namespace", config_map("a"), namespace="{{ omit }}", expect="failed"),
    k8s("an unknown field", UNKNOWN_FIELD),
    k8s(
        "validate, and warn",
        UNKNOWN_FIELD,
        validate={"fail_on_error": False, "version": "1.34"},
        expect="ok",
    ),
    k8s(
        "validate, and fail",
        UNKNOWN_FIELD,
        validate={"fail_on_error": True, "strict": True},
        expect="failed",
    ),
    k8s("continue on error", INVALID, config_map("after"), continue_on_error=True),
    k8s("continue with one object", INVALID, continue_on_error=True, expect="ok"),
    k8s("a generated name", config_map(None), generate_name="generated-"),
    k8s("a hash, in check mode", ACCENTS, append_hash=True, keywords=CHECK),
    k8s(
        "the peer hashes",
        ACCENTS,
        manifest("v1", "Secret", "hashed", type="Opaque"),
        append_hash=True,
        is_setup=True,
    ),
    k8s(
        "take over a hash",
        ACCENTS,
        manifest("v1", "Secret", "hashed", type="Opaque"),
        append_hash=True,
        expect="ok",
    ),
    k8s(
        "a hash and a generated name", config_map(None), generate_name="generated", append_hash=True
    ),
    k8s(
        "selectors",
        labelled("s1", tier="a"),
        labelled("s2", tier="b"),
        config_map("s3"),
        label_selectors=["tier in (a, c)", "!x"],
    ),
    k8s("nothing selected", labelled("s2", tier="b"), label_selectors=["tier!=b"], expect="ok"),
    k8s(
        "hidden fields",
        config_map("plain", {"annotations": {"a.b/c": "1"}}, f="6"),
        hidden_fields=["metadata.managedFields", "metadata.annotations[a.b/c]", "no.such"],
    ),
    k8s("a Deployment", APP, **WAIT),
    k8s("its quantities are respelt", APP, expect="ok"),
    k8s(
        "a hidden list item",
        APP,
        hidden_fields=["spec.template.spec.containers[0].env[1]"],
        expect="ok",
    ),
    k8s(
        "a strategic merge", SIDECAR, kind="Deployment", name="app", merge_type=["strategic-merge"]
    ),
    k8s("a plain merge", APP, merge_type=["merge"]),
    k8s("merge_type and apply", APP, merge_type=["merge"], apply=True, expect="failed"),
    k8s("a custom kind", crd(GROUP), wait_condition={"type": "Established"}, **WAIT),
    k8s("a custom object", widget(GROUP, "w", spec={"list": [1, 2], "a": 1})),
    k8s("it takes a merge patch", widget(GROUP, "w", spec={"list": [3]})),
    k8s(
        "it takes no strategic one",
        widget(GROUP, "w", spec={"a": 2}),
        merge_type=["strategic-merge"],
        expect="failed",
    ),
    k8s("YAML 1.1", src="scalars.yml"),
]

APPLY = [
    k8s("apply creates", ACCENTS, apply=True),
    k8s("apply again", ACCENTS, apply=True, expect="ok"),
    k8s(
        "apply removes a key, in check mode",
        config_map("hashed", a="2"),
        apply=True,
        keywords=CHECK,
    ),
    k8s("apply removes a key", config_map("hashed", a="2"), apply=True),
    k8s("apply adopts", config_map("one", b="2"), apply=True),
    k8s(
        "the peer applies",
        APP | {"metadata": {"name": "applied"}},
        service("applied", {"port": 80}),
        namespace(NEW_NAMESPACE),
        apply=True,
        is_setup=True,
        **WAIT,
    ),
    k8s(
        "take over",
        APP | {"metadata": {"name": "applied"}},
        service("applied", {"port": 80}),
        namespace(NEW_NAMESPACE),
        apply=True,
        expect="ok",
    ),
    k8s(
        "someone adds a sidecar", SIDECAR, kind="Deployment", name="applied", is_setup=True, **WAIT
    ),
    k8s(
        "apply keeps the sidecar",
        quiet("app", container(env=env(B="3"))) | {"metadata": {"name": "applied"}},
        apply=True,
    ),
    k8s("apply changes a port", service("applied", {"port": 81}), apply=True),
    k8s("server-side apply creates", config_map("side", a="1", b="2"), **side("shop")),
    k8s("server-side apply again", config_map("side", a="1", b="2"), **side("shop"), expect="ok"),
    k8s("server-side apply removes a key", config_map("side", a="1"), **side("shop")),
    k8s("a conflict", config_map("side", a="2"), **side("rival"), expect="failed"),
    k8s("only the owners change", config_map("side", a="1"), **side("rival"), keywords=NO_DIFF),
    k8s("a forced conflict", config_map("side", a="2"), **side("rival", force_conflicts=True)),
    k8s(
        "server-side without apply",
        config_map("side", c="3"),
        server_side_apply={"field_manager": "a"},
    ),
]

WAITS = [
    k8s("wait for a Deployment", deployment("web", metadata={"labels": {"tier": "front"}}), **WAIT),
    k8s("wait for a StatefulSet", workload("StatefulSet", "db"), **WAIT),
    k8s(
        "a set that is run by hand",
        workload(
            "StatefulSet",
            "vault",
            container(image="a:unreachable"),
            updateStrategy={"type": "OnDelete"},
        ),
        **WAIT,
    ),
    k8s("wait for a pod", pod("two", container("a"), container("b"), nodeName=node.NAME), **WAIT),
    k8s(
        "wait for a Job's condition",
        job("done", container(image="a:succeeding")),
        wait_condition={"type": "Complete", "status": True},
        **WAIT,
    ),
    k8s(
        "wait for a reason",
        widget(GROUP, "c", status={"conditions": conditions(Ready=False)}),
        wait_condition={"type": "Ready", "status": False, "reason": "Because"},
        **WAIT,
    ),
    k8s(
        "time out",
        widget(GROUP, "c"),
        wait_condition={"type": "Ready"},
        wait_timeout=1,
        expect="failed",
        **WAIT,
    ),
]

COMPANIONS = [
    info("read one", kind="ConfigMap", name="plain"),
    info("read a missing one", kind="ConfigMap", name="nothing"),
    info("read by label", kind="configmaps", api="v1", label_selectors=["tier=a"]),
    info(
        "read by field",
        kind="ConfigMap",
        version="v1",
        field_selectors=["metadata.name=one"],
        hidden_fields=["data"],
    ),
    info(
        "read every namespace",
        kind="ConfigMap",
        namespace=None,
        field_selectors=[f"metadata.namespace={NS}", "metadata.name=two"],
    ),
    info("read another group", kind="Deployment", name="web"),
    info("read an unknown kind", kind="Nonsense", api_version="a.example.com/v1"),
    info(
        "read when ready",
        kind="Deployment",
        api_version="apps/v1",
        name="web",
        wait_condition={"type": "Available"},
        **WAIT,
    ),
    info(
        "read what is never ready",
        "failed",
        kind="Widget",
        api_version=f"{GROUP}/v1",
        name="c",
        wait_condition={"type": "Ready", "status": False, "reason": "Other"},
        wait_timeout=1,
        **WAIT,
    ),
    patch("add, in check mode", {"op": "add", "path": "/data/x", "value": "1"}, keywords=CHECK),
    patch(
        "add and move",
        {"op": "add", "path": "/data/x", "value": "1"},
        {"op": "move", "from": "/data/e", "path": "/data/y"},
    ),
    patch(
        "change nothing",
        {"op": "test", "path": "/data/x", "value": "1"},
        hidden_fields=["data.y"],
        api="v1",
        expect="ok",
    ),
    patch("remove what is not there", {"op": "remove", "path": "/data/nothing"}, expect="failed"),
    patch(
        "patch a missing object", {"op": "remove", "path": "/data"}, name="nothing", expect="failed"
    ),
    patch(
        "append, and wait",
        {"op": "add", "path": "/spec/list/-", "value": 4},
        {"op": "add", "path": "/status", "value": {"conditions": conditions(Ready=True)}},
        kind="Widget",
        api_version=f"{GROUP}/v1",
        name="w",
        wait_condition={"type": "Ready", "status": True, "reason": "Because"},
        wait_timeout=30,
        **WAIT,
    ),
    scale("scale, in check mode", 2, keywords=CHECK),
    scale("scale up", 2, wait_timeout=60),
    scale("scale again", 2, expect="ok"),
    scale("the wrong count", 3, current_replicas=1, expect="ok"),
    scale("the wrong version", 3, resource_version="1", expect="ok"),
    scale(
        "scale from a file",
        1,
        src="scale.yml",
        name=None,
        kind=None,
        current_replicas=2,
        wait_timeout=60,
    ),
    scale(
        "scale from a definition",
        0,
        definition=workload("StatefulSet", "db"),
        name=None,
        kind=None,
        wait=False,
    ),
    scale("scale a missing one", 1, name="nothing", api_version="apps/v1", expect="failed"),
    scale("scale a kind without replicas", 1, kind="Pod", name="two", expect="failed"),
    k8s(
        "two to scale",
        *(quiet(it) | {"metadata": {"name": it, "labels": {"tier": "back"}}} for it in ("x", "y")),
        **WAIT,
    ),
    scale(
        "scale by label",
        1,
        name=None,
        label_selectors=["tier=back"],
        continue_on_error=True,
        wait_timeout=60,
    ),
    log("a container's log", name="two", container="b", tail_lines=2),
    log("a pod with two containers", "failed", name="two"),
    log(
        "the log of a Deployment",
        kind="Deployment",
        api_version="apps/v1",
        name="web",
        since_seconds=150,
    ),
    log("a log by label", label_selectors=["app=web"], previous=True),
    log("every container's log", label_selectors=["app=web"], all_containers=True),
    log("no pod matches", "failed", label_selectors=["app=nothing"]),
    log("a missing pod", "failed", name="nothing"),
    k8s(
        "a node to drain",
        manifest("v1", "Node", NODE),
        *(idle_pod(it) for it in ("p1", "p2")),
        idle_pod("lone", owner=None),
        idle_pod("agent", owner="DaemonSet"),
        idle_pod("scratch", volumes=[{"name": "a", "emptyDir": {}}]),
        keywords=NO_DIFF,
    ),
    drain("a drain is refused", "failed"),
    drain("cordon", state="cordon"),
    drain("cordon again", "ok", state="cordon"),
    drain("uncordon", state="uncordon"),
    drain("uncordon again", "ok", state="uncordon"),
    drain(
        "drain by label",
        pod_selectors=["app=p1"],
        delete_options={"wait_timeout": 30, "wait_sleep": 1},
    ),
    drain(
        "drain by deleting", label_selectors=["app=p2"], delete_options={"disable_eviction": True}
    ),
    drain(
        "drain the rest",
        delete_options={
            "force": True,
            "ignore_daemonsets": True,
            "delete_emptydir_data": True,
            "terminate_grace_period": 1,
        },
    ),
    k8s("a slow pod", idle_pod("patient", terminationGracePeriodSeconds=60)),
    drain(
        "a grace period of 0",
        pod_selectors=["app=patient"],
        delete_options={"terminate_grace_period": 0},
    ),
    info("it has its own period", kind="Pod", name="patient"),
    drain("drain a missing node", "failed", name="nothing"),
]

ABSENT = {"state": "absent"}
DELETIONS = [
    k8s("delete, in check mode", config_map("plain"), **ABSENT, keywords=CHECK),
    k8s("delete", kind="ConfigMap", name="plain", **ABSENT),
    k8s("delete again", kind="ConfigMap", name="plain", **ABSENT, expect="ok"),
    k8s("delete a file's objects", src="two.yml", **ABSENT, **WAIT),
    k8s("delete a hash", ACCENTS, append_hash=True, **ABSENT),
    k8s(
        "the wrong uid",
        config_map("m1"),
        delete_options={"preconditions": {"uid": "1"}},
        **ABSENT,
        expect="failed",
    ),
    k8s(
        "the wrong resourceVersion",
        config_map("m1"),
        delete_options={"preconditions": {"resourceVersion": "1"}},
        **ABSENT,
        expect="failed",
    ),
    k8s(
        "delete with options",
        kind="Deployment",
        name="x",
        delete_options={"propagationPolicy": "Foreground", "gracePeriodSeconds": 1},
        **ABSENT,
        **WAIT,
    ),
    k8s("some to delete", *(labelled(f"d{it}", doomed=str(it // 2)) for it in range(4))),
    k8s("delete by label", kind="ConfigMap", label_selectors=["doomed=0"], **ABSENT),
    k8s(
        "delete by label again",
        kind="ConfigMap",
        label_selectors=["doomed=0"],
        **ABSENT,
        expect="ok",
    ),
    k8s(
        "delete all by label",
        kind="ConfigMap",
        delete_all=True,
        label_selectors=["doomed"],
        **ABSENT,
    ),
    k8s("delete all", kind="Widget", api_version=f"{GROUP}/v1", all=True, **ABSENT),
    k8s(
        "delete all again",
        kind="Widget",
        api_version=f"{GROUP}/v1",
        all=True,
        **ABSENT,
        expect="ok",
    ),
    k8s("a name overrides delete_all", kind="ConfigMap", name="m2", delete_all=True, **ABSENT),
]

TASKS = [*PRESENT, *APPLY, *WAITS, *COMPANIONS, *DELETIONS]
