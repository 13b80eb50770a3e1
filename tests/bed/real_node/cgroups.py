"""The control groups that hold a node, in each hierarchy of this machine."""

import contextlib
from pathlib import Path

TOP = Path("/sys/fs/cgroup")
IS_V2 = (TOP / "cgroup.controllers").exists()


def groups_of(pid):
    """The process's group, by the folder where each hierarchy is mounted."""
    lines = Path(f"/proc/{pid}/cgroup").read_text().splitlines()
    paths = dict(line.split(":", 2)[1:] for line in lines)
    if IS_V2:
        return {TOP: TOP / paths[""].lstrip("/")}
    folders = {TOP / it.removeprefix("name="): path for it, path in paths.items() if it}
    return {it: it / path.lstrip("/") for it, path in folders.items() if it.exists()}


def groups_named(name):
    """Within this process's own, so that its limits hold. Version 2 forbids that."""
    return {top: (top if IS_V2 else own) / name for top, own in groups_of("self").items()}


def create(group):
    group.mkdir()
    if not IS_V2 and (group / "cpuset.cpus").exists():
        # A new cpuset takes no process until it has these.
        for setting in (group / "cpuset.cpus", group / "cpuset.mems"):
            setting.write_text((group.parent / setting.name).read_text())


def join(groups):
    for group in groups:
        (group / "cgroup.procs").write_text("0")


def make_room(group):
    """In version 2, a group that passes its controllers on to containers may hold no process."""
    (group / "system").mkdir()
    for pid in (group / "cgroup.procs").read_text().split():
        (group / "system/cgroup.procs").write_text(pid)
    controllers = (group / "cgroup.controllers").read_text().split()
    (group / "cgroup.subtree_control").write_text(" ".join(f"+{it}" for it in controllers))


def thaw(group):
    """runc freezes a container for a moment, and in version 1 a frozen process cannot die."""
    for state in group.rglob("freezer.state"):
        with contextlib.suppress(OSError):
            state.write_text("THAWED")
