# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files on the controller that a task names, and decrypts them in memory."""

from __future__ import annotations

import os
from pathlib import Path
from string import Template
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.vault import is_encrypted_file

from . import environment

# The argument that passes the decrypted contents to the binary, keyed by each file's real path.
DECRYPTED = "_decrypted_files"


class InputFiles:
    def __init__(self, action: Any, working_folder: Path) -> None:
        self._action, self._working_folder = action, working_folder
        self._decrypted: dict[str, str] = {}

    def resolve(self, args: dict[str, Any]) -> dict[str, Any]:
        """Returns the arguments to override in `args`."""
        found = {}
        for option in args.keys() & {*self._action.FILE_OPTIONS, *self._action.FILE_LIST_OPTIONS}:
            value = args[option]
            # Some options also accept a file's contents, which Ansible would log as a path.
            if isinstance(value, str) and not {"\n", "{"} & set(value.strip().replace("${", "")):
                is_list = option in self._action.FILE_LIST_OPTIONS
                names = value.strip().split(os.pathsep) if is_list else [value]
                found[option] = os.pathsep.join(map(self._prepare, names))
        return found | ({DECRYPTED: self._decrypted} if self._decrypted else {})

    def _prepare(self, name: str) -> str:
        # With `become` the binary has a different home, so let it expand `~` and `$` itself.
        if name.startswith("~") or "$" in name:
            self._decrypt(self._expanded(name))
            return name
        name = self._find(name)
        self._decrypt(self._working_folder / name)
        return name

    def _expanded(self, name: str) -> Path:
        variables = os.environ | environment.of_task(self._action)
        if name.startswith("~/"):
            name = "${HOME}" + name[1:]
        return self._working_folder / Template(name).safe_substitute(variables)

    def _find(self, name: str) -> str:
        """Searches `files/`, the role and the playbook. The binary reports a missing file."""
        try:
            return name and str(self._action._find_needle("files", name))
        except AnsibleError:
            return name

    def _decrypt(self, path: Path) -> None:
        if not is_encrypted(path):
            return
        try:
            contents, _ = self._action._loader._get_file_contents(str(path))
        except AnsibleError as error:
            raise AnsibleActionFail(
                f"Cannot decrypt {path}: {error.message.rstrip('.')}. Give its vault's password."
            ) from None
        self._decrypted[str(path.resolve())] = contents.decode("utf-8-sig", errors="replace")


def is_encrypted(path: Path) -> bool:
    try:
        # Reading from a pipe would consume the data that the binary needs.
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return bool(is_encrypted_file(file))
    except OSError:
        return False
