# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action behind every module: it finds the module's binary and runs it."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TextIO, cast

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import binaries, core_versions, environment
from .host_cache import HostCache
from .host_shell import HostShell
from .launcher import launcher
from .platforms import this_platform

# How a binary's result starts. Every other line is progress, or a log.
RESULT_START = '{"changed":'
NO_RESULT = "The module gave no result. It is safe to run again."

Variables = dict[str, Any]


class BinaryAction(ActionBase):  # type: ignore[misc]
    _supports_async = True
    _supports_check_mode = True

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> Variables:
        task_vars = task_vars or {}
        result: Variables = super().run(tmp, task_vars)
        args = dict(self._task.args)
        # Our roles pass their variables one level down. At the top an `omit` would erase the
        # play's module_defaults, and send the task to the cluster in ~/.kube/config.
        args |= args.pop("_role_options", {})
        if self._task.async_val:
            return result | self._start_job(args, task_vars)
        self._update_module_args(self._task.action, args, task_vars)
        binary = self._binary_in_place()
        run = partial(self._run_in_place, binary) if binary else self._run_from_cache
        return result | run(core_versions.to_json(args), task_vars.get("inventory_hostname", ""))

    def _run_in_place(self, binary: binaries.Binary, args: str, host: str) -> Variables:
        with subprocess.Popen(
            [binary.path, *binary.words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._working_folder(),
            env=os.environ | environment.of_task(self),
            encoding="utf-8",
        ) as process:
            try:
                # It stops reading arguments that are over its limit, and says so in its result.
                with contextlib.suppress(BrokenPipeError), cast(TextIO, process.stdin) as stdin:
                    stdin.write(args)
                lines = cast(TextIO, process.stdout)
                if result := result_among(lines, host, partial(Display().display, stderr=True)):
                    return result
                raise AnsibleActionFail(f"{NO_RESULT}\nStatus {process.wait()}")
            finally:
                # The task's `timeout` arrives as an exception, and must stop the writes too.
                process.kill()

    def _run_from_cache(self, args: str, host: str) -> Variables:
        reply = self._cache().run(args.encode())
        output = f"{reply['stderr']}\n{reply['stdout']}"
        # The wait is over, so its progress is only of interest as a log.
        if result := result_among(output.split("\n"), host, Display().vvv):
            return result
        raise AnsibleActionFail(f"{NO_RESULT}\n{output.strip()}")

    def _start_job(self, args: Variables, task_vars: Variables) -> Variables:
        binary = self._binary_in_place() or self._cache().provide()
        plain_args = json.loads(core_versions.to_json(args))
        with launcher(binary, environment.withhold(self)) as module:
            return dict(
                self._execute_module(module, plain_args, task_vars=task_vars, wrap_async=True)
            )

    def _cache(self) -> HostCache:
        return HostCache(HostShell(self), self._module(), environment.of_task(self))

    def _module(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    def _binary_in_place(self) -> binaries.Binary | None:
        if self._connection.transport != "local" or self._connection.become:
            return None
        binary = binaries.provide(self._module(), this_platform())
        # The collection may be in a home that is noexec.
        return binary if os.access(binary.path, os.X_OK) else None

    def _working_folder(self) -> Path:
        """The playbook's, unless that is one of ours, which has none of the user's files by it."""
        folder = Path(self._loader.get_basedir()).resolve()
        return Path.cwd() if folder.is_relative_to(binaries.COLLECTION.resolve()) else folder


def result_among(lines: Iterable[str], host: str, show: Callable[[str], None]) -> Variables | None:
    for line in lines:
        if line.startswith(RESULT_START):
            return core_versions.untrusted(json.loads(line))
        if line.strip():
            show(f"[{host}] {line.rstrip()}")
    return None
