"""Runs a module that the kernel stops if it takes too much memory or processor time."""

import json
import resource
import subprocess

from ..bed.processes import clean_environment
from ..binaries import command

MEMORY_CAP = 300 << 20
CPU_SECONDS = 20


def capped(module, text, folder, memory=MEMORY_CAP, **environment):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    (folder / "args.json").write_text(text)
    options = {"cwd": folder, "env": clean_environment(folder) | environment, "preexec_fn": cap}
    process = subprocess.run(
        [*command(module), "args.json"], capture_output=True, check=False, **options
    )
    assert process.returncode in (0, 1), process.stderr
    return json.loads(process.stdout)


def entries(count):
    return [{"name": f"claim-{number}"} for number in range(count)]
