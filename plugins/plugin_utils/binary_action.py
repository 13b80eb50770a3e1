# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action behind every module: it finds the module's binary and runs it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import binaries, core_versions, environment, in_place, peer_defaults, templates, worker
from .host_cache import HostCache
from .host_shell import HostShell
from .input_files import InputFiles
from .launcher import launcher
from .platforms import this_platform

NO_RESULT = "The module gave no result. It is safe to run again."

Variables = dict[str, Any]


class BinaryAction(ActionBase):  # type: ignore[misc]
    # Each generated subclass sets these. The class name is no guide, because Mitogen renames it.
    MODULE: str
    FILE_OPTIONS: tuple[str, ...] = ()
    FILE_LIST_OPTIONS: tuple[str, ...] = ()
    TEMPLATE_OPTIONS: tuple[str, ...] = ()

    _supports_async = True
    _supports_check_mode = True

    def run(self, tmp: None = None, task_vars: Variables | None = None) -> Variables:
        worker.exit_if_orphaned()
        task_vars = task_vars or {}
        result: Variables = super().run(tmp, task_vars)
        args = dict(self._task.args)
        # The collection's roles nest their variables under this key. At the top level, an `omit`
        # would erase the play's module_defaults and send the task to the cluster in ~/.kube/config.
        args |= args.pop("_role_options", {})
        peer_defaults.check(self._task, self.MODULE, args)
        for option in filter(args.get, self.TEMPLATE_OPTIONS):
            args[option] = templates.render(self, args[option], task_vars)
        is_local = self._connection.transport == "local"
        if is_local and args.keys() & {*self.FILE_OPTIONS, *self.FILE_LIST_OPTIONS}:
            args |= InputFiles(self, Path(self._working_folder()).absolute()).resolve(args)
        if self._task.async_val:
            return result | self._start_job(args, task_vars)
        # Ansible's own method for this takes a millisecond, for settings that no binary reads.
        args |= {
            "_ansible_check_mode": self._task.check_mode,
            "_ansible_diff": self._task.diff,
            "_ansible_no_log": self._task.no_log,
            "_ansible_verbosity": Display().verbosity,
        }
        host = task_vars.get("inventory_hostname", "")
        if binary := self._binary_in_place():
            return result | self._run_in_place(binary, args, host)
        return result | self._run_from_cache(core_versions.to_json(args), host)

    def _run_in_place(self, binary: binaries.Binary, args: Variables, host: str) -> Variables:
        def show_progress(lines: list[str]) -> None:
            show(lines, host, lambda line: Display().display(line, stderr=True))

        own = environment.of_task(self)
        with in_place.started(binary, self._working_folder(), own) as process:
            # The binary loads meanwhile.
            text = core_versions.to_json(args | {"_play": worker.describe_play(self._task)})
            output = in_place.converse(process, text.encode(), show_progress)
            return parsed(output, f"Status {process.wait()}")

    def _run_from_cache(self, args: str, host: str) -> Variables:
        worker.end_with_playbook()
        try:
            output, log = self._cache().run(args.encode())
        except BaseException:
            # The task's `timeout` must also stop the binary.
            worker.end_children()
            raise
        # The module has finished, so its progress lines are only useful as a log.
        show(log.split("\n"), host, Display().vvv)
        return parsed(output, log.strip())

    def _start_job(self, args: Variables, task_vars: Variables) -> Variables:
        worker.end_with_playbook()
        binary = self._binary_in_place() or self._cache().provide()
        plain_args = json.loads(core_versions.to_json(args))
        with launcher(binary, environment.withhold(self)) as module:
            return dict(
                self._execute_module(module, plain_args, task_vars=task_vars, wrap_async=True)
            )

    def _cache(self) -> HostCache:
        return HostCache(HostShell(self), self.MODULE, environment.of_task(self))

    def _binary_in_place(self) -> binaries.Binary | None:
        if self._connection.transport != "local" or self._connection.become:
            return None
        binary = binaries.provide(self.MODULE, this_platform())
        # The collection may be on a noexec file system.
        return binary if os.access(binary.path, os.X_OK) else None

    def _working_folder(self) -> str:
        """The playbook's folder, or the current one if the playbook is part of this collection."""
        folder = os.path.realpath(self._loader.get_basedir())
        return os.curdir if f"{folder}/".startswith(binaries.REAL_COLLECTION) else str(folder)


def show(lines: Iterable[str], host: str, display: Callable[[str], None]) -> None:
    for line in lines:
        if line.strip():
            display(f"[{host}] {line.rstrip()}")


def parsed(output: str, otherwise: str) -> Variables:
    try:
        return core_versions.untrusted(json.loads(output))
    except json.JSONDecodeError:
        raise AnsibleActionFail(f"{NO_RESULT}\n{otherwise}") from None
