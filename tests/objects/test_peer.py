"""Slipway beside kubernetes.core, on the real API server."""

import json
import re
from pathlib import Path

from . import differential
from .differential import OURS, PEER
from .downloads import offering
from .peer_differences import DIFFERENCES
from .peer_tasks import DOWNLOAD, FILES, TASKS

ROOT = Path(__file__).parents[2]
MODULES = ["k8s", "k8s_drain", "k8s_info", "k8s_json_patch", "k8s_log", "k8s_scale"]


def test_every_task_ends_the_same_except_for_the_documented_differences(new_site, ansible_in):
    tasks = TASKS + DIFFERENCES
    with new_site("objects") as one, new_site("objects") as other, offering(DOWNLOAD) as web:
        one.start_node().seconds_between_turns = 0.5
        outcomes = [
            differential.run(ansible_in(site.folder, "peers"), site, name, tasks, FILES, web.url)
            for site, name in [(one, OURS), (other, PEER)]
        ]
    faults = []
    for task, ours, peer in zip(tasks, *outcomes, strict=True):
        if task.difference:
            is_right = task.difference[1](ours, peer)
        else:
            is_right = ours.summary == peer.summary and ours.status == task.expect
        if not is_right:
            faults.append(task.title)
            print(
                f"{task.title}: {ours.status}, {peer.status}",
                *differences(ours.summary, peer.summary),
                sep="\n  ",
            )
            print(f"  {ours.raw.get('msg')}\n  {peer.raw.get('msg')}"[:1000])
    assert faults == []
    assert len(TASKS) >= 100


def differences(ours, peer, path=""):
    if isinstance(ours, list) and isinstance(peer, list) and len(ours) == len(peer):
        ours, peer = dict(enumerate(ours)), dict(enumerate(peer))
    if isinstance(ours, dict) and isinstance(peer, dict):
        for key in ours.keys() | peer.keys():
            yield from differences(ours.get(key, "-"), peer.get(key, "-"), f"{path}/{key}")
    elif ours != peer:
        yield f"{path}: {ours!r:.200} != {peer!r:.200}"


def test_the_docs_list_exactly_the_differences_that_are_tried():
    page = (
        (ROOT / "docs/objects.md").read_text().partition("## Differences from kubernetes.core")[2]
    )
    rows = re.findall(r"^\| (.+?) \|", page, re.MULTILINE)[1:]
    tried = {task.difference[0] for task in DIFFERENCES if task.difference}
    matches = [[start for start in tried if row.startswith(start)] for row in rows]
    assert sorted(matches) == sorted([start] for start in tried)


def test_every_option_is_the_peers_and_is_tried(ansible_from):
    names = [f"{collection}.{it}" for it in MODULES for collection in (OURS, PEER)]
    docs = json.loads(ansible_from("peers").run("ansible-doc", "--json", *names).stdout)
    connection = docs[f"{PEER}.k8s_drain"]["doc"]["options"].keys() & docs[f"{PEER}.k8s_log"][
        "doc"
    ]["options"].keys() - {"name"}
    for module in MODULES:
        ours, peer = (flattened(docs[f"{it}.{module}"]["doc"]["options"]) for it in (OURS, PEER))
        peer = {it: spec for it, spec in peer.items() if not it.startswith("proxy_headers.")}
        assert ours.keys() == peer.keys(), module
        for name, spec in peer.items():
            assert set(ours[name].get("aliases", [])) >= set(spec.get("aliases", [])), name
            assert str(ours[name].get("default") or "") == str(spec.get("default") or ""), name
        given = [task.args for task in TASKS if task.module == module]
        untried = [
            it
            for it in peer
            if it.partition(".")[0] not in connection
            and not any(is_in(args, it, ours) for args in given)
        ]
        assert untried == [], module


def flattened(options, prefix=""):
    found = {}
    for name, spec in options.items():
        found |= {prefix + name: spec} | flattened(spec.get("suboptions", {}), f"{prefix}{name}.")
    return found


def is_in(args, path, options):
    *parents, name = path.split(".")
    for parent in parents:
        args = args.get(parent, {})
    return any(it in args for it in [name, *options[path].get("aliases", [])])
