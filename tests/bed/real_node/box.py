"""A throwaway Debian system with its own network, mounts, processes, host name and cgroups."""

import secrets
import socket
import subprocess
import sys
from pathlib import Path

from ..lab import PATH, on_network, run
from ..programs import TOOLS
from . import cgroups

ADDRESS = "10.200.0.1"


class Box:
    """Of this machine's files, it can change only `folder`, which has the same path inside."""

    def __init__(self, folder):
        assert (TOOLS / "node/layer").exists(), "run these tests with `make test-root`"
        self.folder, self.name = folder, f"slipway-{secrets.token_hex(3)}-node"
        self.groups = list(cgroups.groups_named(self.name).values())
        self.log = folder / "box.log"

    def __enter__(self):
        keeper = [sys.executable, "-m", f"{__package__}.keeper", self.name]
        with self.log.open("w") as log:
            # In its own session, it outlives a signal to the tests' process group.
            self.keeper = subprocess.Popen(
                [*keeper, TOOLS.resolve(), self.folder, ADDRESS],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=TOOLS.parent,
                env=PATH,
                start_new_session=True,
            )
        try:
            self.init = self.keeper.stdout.readline().decode().strip()
            assert self.init, f"the box did not boot: {self.log.read_text()}"
            if cgroups.IS_V2:
                cgroups.make_room(*self.groups)
        except BaseException:
            self.__exit__()
            raise
        self.root = Path("/proc", self.init, "root")
        self.network = Path("/proc", self.init, "ns/net")
        return self

    def __exit__(self, *_):
        self.keeper.communicate()
        assert self.keeper.returncode == 0, self.log.read_text()

    def path(self, inside):
        """How this process reaches a file. Resolving the path would lead out of the box."""
        return self.root / Path(inside).relative_to("/")

    def mounts(self):
        return Path("/proc", self.init, "mounts").read_text()

    def run(self, *words, **options):
        return run("nsenter", "--all", "--target", self.init, *words, **options)

    def spawn(self, *words):
        """Starts a daemon, which ends with the box. Its log is in `folder`."""
        groups = cgroups.groups_of(self.init).values()
        script = 'log=$1; shift; "$@" < /dev/null > "$log" 2>&1 &'
        log = self.folder / f"{words[0]}.log"
        self.run("sh", "-c", script, "-", log, *words, preexec_fn=lambda: cgroups.join(groups))

    def connect(self, port):
        with on_network(self.network):
            return socket.create_connection(("127.0.0.1", port), timeout=5)
