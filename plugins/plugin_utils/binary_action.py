# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action behind every module: it finds the module's binary and runs it."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from pathlib import Path
from typing import Any, TextIO, cast

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import core_versions
from .platforms import platform_name

LIBEXEC = Path(__file__).parents[2] / "libexec"
# How a binary's result starts. Every other line is progress, or a log.
RESULT_START = '{"changed":'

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
        if self._is_local() and not self._connection.become and not self._task.async_val:
            return result | self._run_in_place(args, task_vars)
        return result | self._run_a_copy(args, task_vars)

    def _run_in_place(self, args: Variables, task_vars: Variables) -> Variables:
        binary = self._binary()
        self._update_module_args(self._task.action, args, task_vars)
        environment: Variables = {}
        self._compute_environment_string(environment)
        with subprocess.Popen(
            [binary],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._loader.get_basedir(),
            env=os.environ | {name: str(value) for name, value in environment.items()},
            encoding="utf-8",
        ) as process:
            try:
                return self._converse(process, args, task_vars.get("inventory_hostname"))
            finally:
                # The task's `timeout` arrives as an exception, and must stop the writes too.
                process.kill()

    def _converse(self, process: subprocess.Popen[str], args: Variables, host: Any) -> Variables:
        # It stops reading arguments that are over its limit, and says so in its result.
        with contextlib.suppress(BrokenPipeError), cast(TextIO, process.stdin) as stdin:
            stdin.write(core_versions.to_json(args))
        for line in cast(TextIO, process.stdout):
            if line.startswith(RESULT_START):
                return core_versions.untrusted(json.loads(line))
            Display().display(f"[{host}] {line.rstrip()}", stderr=True)
        raise AnsibleActionFail(
            f"{self._binary()} ended with status {process.wait()} and gave no result. "
            "It may have been killed. It is safe to run again."
        )

    def _run_a_copy(self, args: Variables, task_vars: Variables) -> Variables:
        """Leaves the transfer, become and async to Ansible, as for any binary module."""
        binary = self._binary()
        self._shared_loader_obj.module_loader.add_directory(str(binary.parent))
        try:
            result: Variables = self._execute_module(
                module_name=f"ansible.legacy.{binary.name}",
                module_args=json.loads(core_versions.to_json(args)),
                task_vars=task_vars,
                wrap_async=self._task.async_val,
            )
        finally:
            if not self._task.async_val:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        return result

    def _binary(self) -> Path:
        module = type(self).__module__.rpartition(".")[2]
        platform = self._platform()
        binary = LIBEXEC / platform / f"slipway_{module}"
        if not binary.is_file():
            present = ", ".join(sorted(path.name for path in LIBEXEC.glob("*"))) or "none"
            raise AnsibleActionFail(
                f"This copy of slipway.infra has no binary for {platform} (it has: {present}). "
                "Install a tarball made by `make dist` on that platform, or delegate the task to "
                "a host that has one."
            )
        return binary

    def _platform(self) -> str:
        if self._is_local():
            return platform_name(os.uname().sysname, os.uname().machine)
        uname = self._low_level_execute_command("uname -sm", sudoable=False)
        if uname["rc"] != 0:
            raise AnsibleActionFail(f"Cannot tell the host's platform: {uname['stderr']}")
        # A login script may print something first.
        return platform_name(*uname["stdout"].split()[-2:])

    def _is_local(self) -> bool:
        return bool(self._connection.transport == "local")
