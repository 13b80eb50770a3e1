# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ties processes to the playbook. Ansible's worker would keep running after it is killed."""

from __future__ import annotations

import contextlib
import functools
import inspect
import multiprocessing
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from ansible import constants

POLL_SECONDS = 0.05


def exit_if_orphaned() -> None:
    """A binary exits when nothing reads its result, so ending the worker ends the binary."""
    playbook = multiprocessing.parent_process()
    if playbook and os.getppid() != playbook.pid:
        try:
            end_children()
        finally:
            os._exit(1)


@functools.cache
def end_with_playbook() -> None:
    """For a wait that cannot call `exit_if_orphaned` by itself."""
    threading.Thread(target=_watch, daemon=True).start()


def describe_play(task: Any) -> dict[str, Any] | None:
    """What a binary needs to find the play's broker, and what the broker needs to end with it."""
    if not (playbook := multiprocessing.parent_process()):
        return None
    return {
        "id": task.get_play()._uuid,
        "pid": playbook.pid,
        "witness": _witness(playbook.pid),
        "folder": constants.DEFAULT_LOCAL_TMP,
    }


def _witness(playbook: int | None) -> str | None:
    """Ansible tells no action that a play has ended, but its strategy has a thread until then.

    The strategy forked this worker, so it is still on the stack.
    """
    frame = inspect.currentframe() if sys.platform == "linux" else None
    while frame:
        if frame.f_code.co_name == "_queue_task":
            thread = getattr(frame.f_locals.get("self"), "_results_thread", None)
            return thread and f"/proc/{playbook}/task/{thread.native_id}"
        frame = frame.f_back
    return None


def end_children() -> None:
    """Stops ssh, to close its session. Ansible has no handle on it, so this needs Linux."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, ValueError):
            _state, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if int(parent) == os.getpid():
                os.kill(int(process.name), signal.SIGTERM)


def _watch() -> None:
    # Poll, because the parent's sentinel stays open in workers that are forked later.
    while True:
        time.sleep(POLL_SECONDS)
        exit_if_orphaned()
