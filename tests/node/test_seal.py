"""The real node is sealed, and leaves nothing on the machine that runs the tests."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ..bed.processes import die_with_parent, until
from ..bed.programs import TOOLS
from . import traces
from .site import NodeSite

NAMESPACES = ["net", "mnt", "pid", "uts", "ipc", "cgroup"]
DOOMED_TESTS = """
import pathlib, sys, time
from tests.bed.real_node.box import Box
from tests.bed.real_node.disks import Disks

with Box(pathlib.Path(sys.argv[1])) as box:
    Disks(box).create("data", 1 << 24)
    box.spawn("sleep", "infinity")
    print(box.name, flush=True)
    time.sleep(60)
"""


def await_no_trace(name, folder):
    # The kernel frees a loop device a moment after its last mount.
    until(lambda: not any(traces.of_a_box(name, folder).values()), "the box's traces to go", 20)


def test_it_has_its_own_namespaces_and_no_way_out(node):
    for kind in NAMESPACES:
        own, boxed = (Path("/proc", it, "ns", kind).readlink() for it in ("self", node.box.init))
        assert own != boxed
    routes = node.box.run("ip", "route").stdout.splitlines()
    assert {it.split()[0] for it in routes} <= {"10.96.0.0/16", "10.244.0.0/24"}
    # Its only links to other namespaces are those of its pods.
    links = node.box.run("ip", "-oneline", "link").stdout.splitlines()
    assert all("master pods" in it for it in links if "link-netns" in it)
    settings = node.box.run("find", "/proc/sys", "-type", "f", "-writable").stdout.split()
    copies = [it.split()[1] for it in node.box.mounts().splitlines() if it.startswith("tmpfs")]
    assert [it for it in settings if not it.startswith("/proc/sys/net/") and it not in copies] == []


def test_a_pull_goes_to_a_closed_port(node):
    name = node.start_pod([], containers=[{"name": "app", "image": "localhost/absent:1"}])

    def failures():
        return [it["message"] for it in node.objects("events").list() if it["reason"] == "Failed"]

    assert "127.0.0.1:1: connect: connection refused" in until(failures, f"{name} to fail")[0]


def test_it_leaves_nothing_behind(shared_cluster, real_cluster, tmp_path):
    box, site = real_cluster.box, NodeSite(real_cluster, tmp_path)
    with site.provisioner:
        site.add_disk_class("disks")
        site.add_claim("data", "16Mi", storageClassName="disks")
        site.await_pod(site.start_pod("sleep infinity", {"/data": "data"}), "Running")
    assert all(traces.of_a_box(box.name, box.folder).values())
    assert traces.of_the_machine() == shared_cluster.machine_before

    shared_cluster.close()

    await_no_trace(box.name, box.folder)
    assert traces.of_the_machine() == shared_cluster.machine_before


def test_a_box_leaves_nothing_behind_when_the_tests_are_killed(tmp_path):
    before = traces.of_the_machine()
    with subprocess.Popen(
        [sys.executable, "-c", DOOMED_TESTS, tmp_path],
        stdout=subprocess.PIPE,
        text=True,
        cwd=TOOLS.parent,
        start_new_session=True,
        preexec_fn=die_with_parent,
    ) as tests:
        name = tests.stdout.readline().strip()
        assert name
        assert all(traces.of_a_box(name, tmp_path).values())
        os.killpg(tests.pid, signal.SIGKILL)

    await_no_trace(name, tmp_path)
    assert traces.of_the_machine() == before
    assert list(tmp_path.glob("*.img")) == []
