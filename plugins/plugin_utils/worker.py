# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Stops Ansible's worker process, which otherwise keeps running after a playbook is killed."""

from __future__ import annotations

import contextlib
import functools
import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path

POLL_SECONDS = 0.05


@functools.cache
def end_with_playbook() -> None:
    """A binary exits when nothing reads its result, so ending the worker ends the binary."""
    if playbook := multiprocessing.parent_process():
        _exit_unless_child_of(playbook.pid)
        threading.Thread(target=_watch, args=[playbook.pid], daemon=True).start()


def end_children() -> None:
    """Stops ssh, to close its session. Ansible has no handle on it, so this needs Linux."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, ValueError):
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                os.kill(int(process.name), signal.SIGTERM)


def _watch(playbook: int | None) -> None:
    # Poll, because the parent's sentinel stays open in workers that are forked later.
    while True:
        time.sleep(POLL_SECONDS)
        _exit_unless_child_of(playbook)


def _exit_unless_child_of(playbook: int | None) -> None:
    if os.getppid() != playbook:
        try:
            end_children()
        finally:
            os._exit(1)
