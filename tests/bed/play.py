"""A play as the action plugin describes it, so that binaries share a broker without Ansible."""

import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

from .processes import until


def brokers_under(folder):
    """The ids of the running brokers whose sockets are in the test's own folder."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_bytes().split(b"\0")
            if words[1:2] == [b"--broker"] and words[3].startswith(bytes(folder) + b"/"):
                found.append(int(process.name))
    return found


class Play:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.args = {"_play": {"id": "play", "pid": os.getpid(), "folder": str(self.folder)}}
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.folder)

    def brokers(self):
        return brokers_under(self.folder)

    def kill_broker(self):
        # A process that has only just been started has no command line yet.
        (broker,) = until(self.brokers, "the broker")
        os.kill(broker, signal.SIGKILL)
        until(lambda: not self.brokers(), "the broker to die")
