"""The modules that move data, with a real kubelet, real mounts and full disks."""

import contextlib
import fcntl
import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from ..bed.processes import until
from ..data import interruptions, trees
from ..data.site import CLAIM, MIGRATION
from .site import APP, app_spec

# It writes the tree at its first start. Another tree would have other times.
APP_SCRIPT = """
    [ -e /data/tool ] || python3 -c "$0" /data
    trap exit TERM
    touch /dev/shm/started
    sleep infinity & wait
"""


def start_app(site, size="512Mi", **settings):
    """Returns the tree once the app has written it."""
    site.app_container = {
        "name": "app",
        "image": APP,
        "command": ["sh", "-ec", APP_SCRIPT, Path(trees.__file__).read_text().replace("$", "$$")],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "readinessProbe": {"exec": {"command": ["cat", "/dev/shm/started"]}, "periodSeconds": 1},
    }
    site.add_set(size=size, **settings)
    return site.tree()


@pytest.fixture
def site(node):
    node.add_disk_class("slow")
    node.add_disk_class("fast", fs="xfs")
    return node


def test_an_app_is_migrated_shrunk_moved_backed_up_damaged_and_restored(site):
    tree = start_app(site)
    assert tree["tool"]["owner"] == [1234, 1235]
    assert tree["sparse"]["contents"].startswith("sparse")

    def does(module, **args):
        before = site.pod_uids()
        site.converges(module, stop_workloads=True, **args)
        assert site.tree() == tree
        assert site.files_of(CLAIM).stat().st_uid == 70
        assert site.workload()["status"]["readyReplicas"] == 1
        assert site.pod_uids() != before

    does("pvc", name=CLAIM, storage_class="fast", migrate=True)
    does("statefulset_storage", name="db", storage_class="slow", size="64Mi", migrate=True)
    room = os.statvfs(site.files_of(CLAIM))
    assert room.f_blocks * room.f_frsize < 64 * trees.MEBIBYTE

    there = {"namespace": site.new_namespace, "create_namespace": True, "stop_workloads": True}
    site.converges(
        "pvc", name=CLAIM, moved_from={"name": CLAIM, "namespace": site.namespace}, **there
    )
    site.move_to(site.new_namespace)
    assert start_app(site, size="64Mi") == tree

    does("pvc_copy", source={"name": CLAIM}, destination={"name": "backup"})
    damage = "rm -r /data/a/b /data/sparse; echo no > /data/tool; chown 5 /data/-rf; touch /data/x"
    site.run_pod(damage, {"/data": CLAIM})
    assert site.tree() != tree
    does("pvc_copy", source={"name": "backup"}, destination={"name": CLAIM}, overwrite=True)


def test_a_migration_that_is_killed_is_finished_by_the_next_run(site, request):
    """It is killed in the middle of the swap, and with `--all-faults` after each write."""
    is_full, writes = request.config.getoption("all_faults"), interruptions.FEWEST_WRITES
    numbers = itertools.count() if is_full else [writes - 8]
    kills = interruptions.kill_after_writes(site, start_app(site), numbers)
    assert kills >= (writes if is_full else 1)


@contextlib.contextmanager
def blocking(*paths):
    """Whoever opens one of these files waits until its descriptor is closed."""
    former = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with contextlib.ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGIO, former)
        files = [stack.enter_context(path.open("r+b")) for path in paths]
        for file in files:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)

        def awaited():
            leased = [it for it in files if not it.closed]
            return next(
                (it for it in leased if fcntl.fcntl(it, fcntl.F_GETLEASE) != fcntl.F_WRLCK), None
            )

        yield lambda: until(awaited, "the mover to open a file")


def test_a_mover_shows_its_progress_and_after_it_is_killed_two_runs_at_once_finish_once(site):
    tree, files = start_app(site), site.files_of(CLAIM)
    with blocking(files / "-rf", files / "a b", files / "tool") as next_opened:
        run = site.start("pvc", **MIGRATION)
        next_opened().close()
        with next_opened():
            # The mover reports once a second.
            time.sleep(1.1)
        next_opened()
        assert any("MiB, about" in line and "Copied" in line for line in run.process.stderr)
        site.kill_pod(site.await_copy()["metadata"]["name"])
        run.fails("exit code 137", "Its last lines: Copied", "was started again", changed=True)
    site.await_ready()
    interruptions.run_twice_at_once(site, tree, new_volumes=0)


def test_a_destination_that_fills_up_loses_nothing(site):
    """The data fits at the check, and the app writes more before it stops."""
    start_app(site)
    files, volume = site.files_of(CLAIM), site.volume_of()["metadata"]["name"]
    written = []

    def write_before_the_stop(exchange, _):
        if "/statefulsets/" in exchange.path and not written:
            (files / "bulk").write_bytes(b"x" * 70 * trees.MEBIBYTE)
            written.append(site.tree())
        exchange.forward()

    task = MIGRATION | {"storage_class": "slow", "size": "64Mi"}
    message = site.run_with(write_before_the_stop, "pvc", **task)["msg"]
    assert "exit code 1" in message
    assert "No space left on device" in message
    site.await_ready()
    assert (site.tree(), site.policy_and_phase(volume)) == (written[0], ("Delete", "Bound"))


def test_the_kubelet_measures_a_claim_that_admits_no_mover(site):
    start_app(site, modes=["ReadWriteOncePod"])

    def used_bytes():
        (claim,) = site.run("storage_info", namespace=site.namespace, usage=True)["claims"]
        return claim["usage"]["used_bytes"] if claim["usage"] else 0

    # The kubelet's first measurement may come before the app has written.
    until(lambda: 2 * trees.MEBIBYTE < used_bytes() < 4 * trees.MEBIBYTE, "the kubelet's figures")
    site.refuses("pvc", "there is room for 1 MiB", **MIGRATION, size="1Mi")


def test_a_claim_that_is_recreated_during_the_swap_loses_nothing(site):
    interruptions.recreate_the_claim_during_the_swap(site, start_app(site))


def test_without_root_the_mover_copies_what_the_workloads_user_owns_and_names_the_rest(site):
    identity = {"runAsNonRoot": True, "runAsUser": 999, "runAsGroup": 999, "fsGroup": 998}
    script = "mkdir /data/d; echo a > /data/d/file; ln /data/d/file /data/link; chmod 500 /data/d"
    site.add_claim("files", "64Mi", storageClassName="slow")
    site.run_pod(script, {"/data": "files"}, securityContext=identity)
    idle = app_spec("true", {"/data": "files"}, securityContext=identity)
    site.add_controller("deployments", "web", idle, replicas=0)
    restricted = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    site.api.objects("namespaces").patch(site.namespace, metadata=restricted)

    task = {"source": {"name": "files"}, "destination": {"name": "copy"}}
    (secret := site.files_of("files") / "secret").touch(0o600)
    site.start("pvc_copy", **task).fails("User 999 may not read '/secret'", changed=True)
    secret.unlink()
    tree = site.tree("files")
    site.run("pvc_copy", **task)
    assert site.tree("copy") == site.tree("files") == tree
