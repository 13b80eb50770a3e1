"""Starting servers, and being sure that they end."""

import contextlib
import ctypes
import json
import os
import signal
import socket
import subprocess
import sys
import time

PR_SET_PDEATHSIG = 1


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def clean_environment(home):
    """Nothing inherited can point a program at a real cluster, cloud or proxy."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LC_ALL": "C.UTF-8"}


def looks(look, seconds):
    """Yields what `look` returns, ever less often, until the time is up."""
    started = time.monotonic()
    yield look()
    while (waited := time.monotonic() - started) < seconds:
        # Each look takes the processor from the server that is being waited for.
        time.sleep(min(0.05 + waited / 4, 0.5))
        yield look()


def until(condition, what, seconds=60):
    """Returns the condition's first true value."""
    value = next(filter(None, looks(condition, seconds)), None)
    assert value, f"gave up waiting for {what}"
    return value


@contextlib.contextmanager
def following(path, read):
    """Gives a function that returns the JSON lines added to a log since, each as `read` has it."""
    with path.open() as log:
        start = log.seek(0, os.SEEK_END)

        def so_far():
            log.seek(start)
            return [read(json.loads(line)) for line in log if line.endswith("\n")]

        yield so_far


def die_with_parent():
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Server:
    def __init__(self, program, folder, flags, name=None, words=()):
        self.name = name or program.name
        self.command = [program, *words, *(f"--{name}={value}" for name, value in flags.items())]
        self.folder = folder
        self.log = folder / f"{self.name}.log"
        self.environment = clean_environment(folder)
        self.process = None

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment,
                preexec_fn=die_with_parent,
            )

    def wait_until(self, is_ready):
        def ready():
            assert self.process.poll() is None, self.log.read_text()[-3000:]
            return is_ready()

        until(ready, f"{self.name} to be ready (see {self.log})", seconds=180)

    @contextlib.contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def stop(self):
        """Kills it: its data is disposable, and an API server takes a minute to drain."""
        if self.process:
            self.process.kill()
            self.process.wait()
