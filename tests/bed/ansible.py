"""Ansible as a user has it: the collection, from a tarball or git, in a home of its own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from .processes import clean_environment

COLLECTION = ".ansible/collections/ansible_collections/slipway/infra"


class Ansible:
    def __init__(self, home, programs=Path(sys.executable).parent):
        self.home, self.programs = home, programs
        self.environment = clean_environment(home) | {
            # Ansible would find the real home through the user database.
            "ANSIBLE_ASYNC_DIR": str(home / ".ansible_async"),
            "ANSIBLE_REMOTE_TMP": str(home / ".ansible/tmp"),
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        }
        self.collection = home / COLLECTION

    def install(self, source):
        installed = self.run("ansible-galaxy", "collection", "install", "--offline", source)
        assert installed.returncode == 0, installed.stderr
        return self

    def install_copy_of(self, unpacked):
        shutil.copytree(unpacked, self.collection, symlinks=True)
        return self

    def run(self, program, *words, cwd=None, **environment):
        return subprocess.run(
            [self.programs / program, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=cwd or self.home,
            env=self.environment | environment,
            check=False,
        )

    def play(self, playbook, *words, **environment):
        """Runs a playbook, and returns the process with every task's result in `results`."""
        record = self.home / "results.jsonl"
        record.write_text("")
        recording = {
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).parent / "callbacks"),
            "RESULTS_FILE": str(record),
        }
        process = self.run("ansible-playbook", playbook, *words, **recording | environment)
        process.results = [json.loads(line) for line in record.read_text().splitlines()]
        return process
