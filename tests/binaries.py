"""Runs the modules' binaries without Ansible, which is a hundred times quicker."""

import json
import os
import signal
import subprocess
from pathlib import Path

LONGEST_RUN = 120


def built(name):
    assert "SLIPWAY_BUILT" in os.environ, "run the tests with `make test-servers`"
    return Path(os.environ["SLIPWAY_BUILT"], name).resolve()


def command(module):
    """The combined binary serves for every module. The example `echo` has its own."""
    return [built(module)] if module.startswith("examples/") else [built("slipway"), module]


class Run:
    """A module at work."""

    def __init__(self, module, args, environment, folder=None):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(
            command(module), env=environment, cwd=folder, text=True, **pipes
        )
        with self.process.stdin:
            json.dump(args, self.process.stdin)
        self.process.stdin = None

    @property
    def is_running(self):
        return self.process.poll() is None

    def result(self, may_be_killed=False):
        try:
            output, self.log = self.process.communicate(timeout=LONGEST_RUN)
        finally:
            self.process.kill()
        if may_be_killed and self.process.returncode == -signal.SIGKILL:
            return None
        result = json.loads(output)
        assert self.process.returncode == (1 if result.get("failed") else 0)
        return result

    def succeeds(self):
        result = self.result()
        assert not result.get("failed"), result["msg"]
        return result

    def fails(self, *saying, changed=False):
        result = self.result()
        assert result.get("failed"), result
        assert [words for words in saying if words not in result["msg"]] == [], result["msg"]
        assert result["changed"] == changed
        return result
