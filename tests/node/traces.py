"""What a node could leave on this machine, apart from what other workers' labs and nodes do."""

import contextlib
import re
import socket
from pathlib import Path

from ..bed.real_node import cgroups

# The kernel changes these by itself. Reading the last one does work.
RESTLESS = ("ns_last_pid", "perf_event_max_sample_rate", "tcp_fastopen_key", "stat_refresh")


def read_all(paths):
    """Without those that cannot be read, or have gone meanwhile."""
    found = {}
    for path in paths:
        with contextlib.suppress(OSError):
            found[path] = path.read_text(errors="replace")
    return found


def of_the_machine():
    files = [it for it in Path("/proc/sys").rglob("*") if it.name not in RESTLESS]
    mounts = [line.split()[:4] for line in Path("/proc/self/mounts").read_text().splitlines()]
    groups = [it for top in cgroups.groups_of("self") for it in top.iterdir() if it.is_dir()]
    return {
        "settings": read_all(it for it in files if it.stat().st_mode & 0o200),
        # A lab names its networks there.
        "mounts": [it for it in mounts if not it[1].startswith("/run/netns")],
        "interfaces": socket.if_nameindex(),
        "routes": Path("/proc/net/route").read_text(),
        "cgroups": {it for it in groups if not it.name.startswith("slipway-")},
    }


def of_a_box(name, folder):
    """Those that bear its name or its folder, which no other has."""
    backing = read_all(Path("/sys/block").glob("loop*/loop/backing_file"))
    processes = read_all(Path("/proc").glob("[0-9]*/cgroup"))
    commands = read_all(Path("/proc").glob("[0-9]*/cmdline"))
    ours = re.compile(f"{name}|{re.escape(str(folder))}/")
    return {
        "cgroups": [it for it in cgroups.groups_named(name).values() if it.exists()],
        "loop devices": [path for path, file in backing.items() if ours.search(file)],
        "processes": {
            it.parent for it, text in (processes | commands).items() if ours.search(text)
        },
    }
