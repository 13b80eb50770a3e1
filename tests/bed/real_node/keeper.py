"""Keeps a box until its own input ends, as it does if the tests are killed: keeper NAME WORD...

Everything in a box goes with its first process, except for the control groups.
"""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from ..lab import remove_group
from ..processes import until
from . import cgroups

APART = ["--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--kill-child"]


def keep(name, *words):
    groups = cgroups.groups_named(name)
    with contextlib.ExitStack() as stack:
        for group in groups.values():
            stack.callback(remove_group, group)
            cgroups.create(group)
        pairs = [it for pair in groups.items() for it in pair]
        box = subprocess.Popen(
            ["unshare", *APART, "sh", Path(__file__).with_name("boot.sh"), *words, *pairs],
            stdin=subprocess.PIPE,
            preexec_fn=lambda: cgroups.join(groups.values()),
        )
        # The box alone has the output now, so a reader sees it end if the box fails.
        os.close(sys.stdout.fileno())
        sys.stdin.read()
        box.stdin.close()

        def has_ended():
            for group in groups.values():
                cgroups.thaw(group)
            return box.poll() is not None

        until(has_ended, "the box to end")


if __name__ == "__main__":
    keep(*sys.argv[1:])
