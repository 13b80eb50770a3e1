"""Runs one list of tasks through kubernetes.core and through Slipway, each in its own namespace."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..playbooks import play

OURS, PEER = "slipway.infra", "kubernetes.core"
# In a task, these stand for the side's own.
NS, URL = "@NS@", "@URL@"
GROUP = f"{NS}.example.com"
# What the server chooses anew for each object, or its controllers add in their own time.
VOLATILE = {
    *("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "time"),
    *("deletionGracePeriodSeconds", "clusterIP", "clusterIPs", "nodeName", "taints"),
    *("controller-uid", "batch.kubernetes.io/controller-uid", "deployment.kubernetes.io/revision"),
}
RANDOM_SUFFIX = re.compile(r"(kube-api-access-|generated-(\w{10})?)[a-z0-9]{5}\b")


@dataclass
class Task:
    title: str
    module: str
    args: dict
    keywords: dict = field(default_factory=dict)
    # Run by kubernetes.core on both sides, for the next task to take over.
    is_setup: bool = False
    # What both must report, so that no task passes by failing twice.
    expect: str = "changed"
    # The words of its row in the docs, and a check of (ours, the peer's).
    difference: tuple[str, Callable] | None = None


@dataclass
class Outcome:
    raw: dict
    # The objects that the task added, changed or removed.
    stored: dict

    @property
    def status(self):
        return next((it for it in ("failed", "skipped", "changed") if self.raw.get(it)), "ok")

    @property
    def summary(self):
        if self.raw["failed"]:
            return {"failed": True, "changed": self.raw["changed"], "stored": self.stored}
        return comparable_result(self.raw) | {"stored": self.stored}


def comparable_result(result):
    """Messages are each collection's own, so only their presence is compared."""
    shown = {}
    for key, value in result.items():
        if key in ("msg", "warning", "warnings", "duration"):
            shown[key] = True
        elif key == "error":
            shown[key] = value is not None and (isinstance(value, str) or value.get("reason"))
        elif key in ("results", "errors"):
            shown[key] = [comparable_result(it) for it in value]
        elif key == "result" and isinstance(value, dict) and "results" in value:
            shown[key] = comparable_result(value)
        elif key == "diff":
            shown |= comparable_diff(value, result)
        elif key not in ("invocation", "deprecations", "exception") and not key.startswith(
            "_ansible"
        ):
            shown[key] = stable(value)
    return shown


def comparable_diff(diff, result):
    """Only that of one object's update. The rest is a documented difference."""
    is_several = "results" in result or "results" in result.get("result", {})
    if is_several or result.get("method") in ("create", "delete"):
        return {}
    sides = [diff.get("before", {}), diff.get("after", {})]
    for side in sides:
        side.get("metadata", {}).pop("managedFields", None)
    return {"diff": stable(sides)} if any(stable(sides)) else {}


def stable(value):
    if isinstance(value, list):
        return [stable(it) for it in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, member in value.items():
        if key == "managedFields":
            member = [
                [it["manager"], it["fieldsV1"]] for it in member if it["operation"] == "Apply"
            ]
        is_status = key == "status" and isinstance(member, dict)
        member = stable(member)
        is_emptied = key in ("metadata", "annotations", "managedFields") and not member
        if key not in VOLATILE and not is_status and not is_emptied:
            kept[key] = member
    return kept


def watched_paths(site):
    plurals = ["configmaps", "secrets", "services", "serviceaccounts", "persistentvolumeclaims"]
    plurals += ["deployments", "statefulsets", "jobs", "roles", "pods"]
    paths = [site.objects(it).path for it in plurals]
    paths += [site.widgets.path, site.api.objects("configmaps", site.new_namespace).path]
    named = {"namespaces": site.new_namespace, "nodes": site.idle_node}
    named["customresourcedefinitions"] = f"widgets.{site.group}"
    selector = "?fieldSelector=metadata.name%3D"
    return paths + [site.api.objects(it).path + selector + name for it, name in named.items()]


def objects_in(snapshot):
    """Without those that are being deleted, or that a controller has made."""

    def counts(metadata):
        is_made = metadata["name"] in ("kube-root-ca.crt", "default") or any(
            it.get("controller") for it in metadata.get("ownerReferences", [])
        )
        return not is_made and "deletionTimestamp" not in metadata

    return {
        f"{path.partition('?')[0].rpartition('/')[2]}/{it['metadata']['name']}": stable(it)
        for path, found in snapshot.items()
        for it in found
        if counts(it["metadata"])
    }


def run(ansible, site, collection, tasks, files, url):
    def filled(text):
        return text.replace(NS, site.namespace).replace(URL, url)

    def anonymous(value):
        text = json.dumps(value).replace(site.namespace, NS)
        return json.loads(RANDOM_SUFFIX.sub(r"\1*", text))

    for name, text in files.items():
        (site.folder / name).parent.mkdir(exist_ok=True)
        (site.folder / name).write_bytes(filled(text).encode())
    steps = [
        {"name": it.title, f"{PEER if it.is_setup else collection}.{it.module}": it.args}
        | it.keywords
        for it in tasks
    ]
    playbook = play(
        site.folder, tasks=json.loads(filled(json.dumps(steps))), ignore_errors=True, diff=True
    )
    record = site.folder / "snapshots.jsonl"
    process = ansible.run(
        "ansible-playbook",
        playbook,
        K8S_AUTH_KUBECONFIG=str(site.kubeconfig),
        TMPDIR=str(site.folder),
        ANSIBLE_PIPELINING="true",
        ANSIBLE_CALLBACK_PLUGINS=str(Path(__file__).parent / "callbacks"),
        SNAPSHOT_FILE=str(record),
        SNAPSHOT_PATHS=" ".join(watched_paths(site)),
        SNAPSHOT_SERVER=site.cluster.url,
        SNAPSHOT_AUTHORITY=str(site.authority.certificate),
        SNAPSHOT_TOKEN=site.cluster.tokens["bed"],
    )
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr
    lines = record.read_text().splitlines()
    assert len(lines) == len(tasks)
    outcomes, before = [], {}
    for result, now in map(json.loads, lines):
        now = objects_in(anonymous(now))
        changes = {
            it: now.get(it) for it in now.keys() | before.keys() if now.get(it) != before.get(it)
        }
        outcomes.append(Outcome(anonymous(result), changes))
        before = now
    return outcomes
