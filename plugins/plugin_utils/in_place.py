# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a binary as a child of Ansible's worker.

The worker is a new fork, which copies each page of memory that it touches. So this uses no thread,
and little of the standard library.
"""

from __future__ import annotations

import contextlib
import os
import select
import subprocess
from collections.abc import Callable, Iterator
from typing import IO, cast

from . import worker
from .binaries import Binary
from .environment import Environment

CHUNK_BYTES = 1 << 16


@contextlib.contextmanager
def started(
    binary: Binary, folder: str, environment: Environment
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(
        [binary.path, *binary.args],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        env=os.environ | environment if environment else None,
    ) as process:
        try:
            yield process
        finally:
            # The task's `timeout` arrives as an exception, and must also stop the binary's writes.
            process.kill()


def converse(
    process: subprocess.Popen[bytes], args: bytes, show: Callable[[list[str]], None]
) -> str:
    """Sends the arguments, shows the lines of progress as they come, and returns the result."""
    stdin, stdout, stderr = cast(list[IO[bytes]], [process.stdin, process.stdout, process.stderr])
    # The binary stops reading arguments that exceed its limit, and reports that itself.
    with contextlib.suppress(BrokenPipeError), stdin:
        while args:
            args = args[stdin.write(args) :]

    output, progress = bytearray(), bytearray()
    unfinished = {stdout.fileno(): output, stderr.fileno(): progress}
    pipes = select.poll()
    for pipe in unfinished:
        pipes.register(pipe, select.POLLIN)
    while unfinished:
        worker.exit_if_orphaned()
        for pipe, _ in pipes.poll(worker.POLL_SECONDS * 1000):
            unfinished[pipe] += (chunk := os.read(pipe, CHUNK_BYTES))
            if not chunk:
                pipes.unregister(pipe)
                del unfinished[pipe]
        if whole := progress.rfind(b"\n") + 1 if unfinished else len(progress):
            show(progress[:whole].decode(errors="replace").split("\n"))
            del progress[:whole]
    return output.decode()
