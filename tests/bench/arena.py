"""Ours and the peers, installed side by side, and the ways to time them."""

import itertools
import json
import re
import shlex
import subprocess
import time

from ..bed.ansible import Ansible
from ..bed.programs import TOOLS, program
from .figures import OURS, Sample

# How many tasks lengthen a play: enough to dwarf the jitter of Ansible's start.
MORE_TASKS = {OURS: 100, "debug": 100}
MORE_SLOW_TASKS = 5


class Arena:
    def __init__(self, folder, tarball, rounds, own_binary=None):
        self.folder, self.rounds, self.own_binary = folder, rounds, own_binary
        self.ansible = Ansible(self.new_folder("home"), TOOLS / "peers/bin").install(tarball)
        # kubernetes.core keeps what it has discovered there.
        self.ansible.environment["TMPDIR"] = str(self.new_folder("tmp"))

    def new_folder(self, name):
        names = (self.folder / f"{name}-{count}" for count in itertools.count())
        folder = next(path for path in names if not path.exists())
        folder.mkdir()
        return folder

    def binary(self, module):
        (link,) = self.ansible.collection.glob(f"libexec/*/slipway_{module}")
        return link

    def playbook(self, tasks, **variables):
        path = self.folder / "play.yml"
        play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
        path.write_text(json.dumps([play]))
        return path

    def play(self, site, tasks, changes, **variables):
        """The play's milliseconds and requests. Every task must report as `changes` says."""
        playbook = self.playbook(tasks, **variables)
        with site.requests() as so_far:
            started = time.perf_counter()
            process = self.ansible.run("ansible-playbook", playbook, **site.connection)
            sample = Sample((time.perf_counter() - started) * 1000, len(so_far()))
        recap = rf"ok={len(tasks)} +changed={len(tasks) * changes} +unreachable=0 +failed=0"
        assert re.search(recap, process.stdout), process.stdout + process.stderr
        return sample

    def race_tasks(self, figures, row, site, makers, changes=False):
        """`makers` has a function for each side, which returns its next task."""
        for make in makers.values():
            # Leaves any bytecode and discovery cached.
            self.play(site, [make()], changes)
        for _, (who, make) in itertools.product(range(self.rounds), makers.items()):
            more = MORE_TASKS.get(who, MORE_SLOW_TASKS)
            short, long = (
                self.play(site, [make() for _ in range(count)], changes) for count in (1, 1 + more)
            )
            added = [(after - before) / more for before, after in zip(short, long, strict=True)]
            figures.add(row, who, Sample(*added))

    def command(self, site, *words):
        """Returns what it printed, its milliseconds and requests, and its peak memory."""
        report = self.folder / "peak"
        environment = self.ansible.environment | site.connection
        with site.requests() as so_far:
            started = time.perf_counter()
            printed = subprocess.check_output([*gauge(report), *words], env=environment, text=True)
            sample = Sample((time.perf_counter() - started) * 1000, len(so_far()))
        return printed, sample, peak(report)

    def peak_of_python_module(self, site, task):
        """Of the module's own process, without Ansible's."""
        report, interpreter = self.folder / "peak", self.folder / "gauged-python"
        words = [*gauge(report), self.ansible.programs / "python"]
        interpreter.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
        interpreter.chmod(0o755)
        report.unlink(missing_ok=True)
        self.play(site, [task], changes=False, ansible_python_interpreter=str(interpreter))
        return peak(report)


def gauge(report):
    """A child of this process would start out with its peak. GNU time's does not."""
    return [program("time", "gnu-time"), "--format=%M", f"--output={report}"]


def peak(report):
    return Sample(int(report.read_text()) * 1024 / 1e6)
