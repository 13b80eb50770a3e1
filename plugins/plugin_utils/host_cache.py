# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a module from the cache on its host. host_cache.sh is the part that runs there."""

from __future__ import annotations

import hashlib
import re
import shlex
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail

from . import binaries
from .environment import Environment, exports
from .host_shell import HostShell
from .locks import locked
from .platforms import platform_name

FUNCTIONS = Path(__file__).with_suffix(".sh")
LACKS = re.compile(r"^slipway-lacks: (\S+) (\S+)\r?$", re.MULTILINE)
HAS = re.compile(r"^slipway-has: (.+?)\r?$", re.MULTILINE)
RESULT = re.compile(r"^slipway-result: (.*)$", re.MULTILINE)


class HostCache:
    def __init__(self, shell: HostShell, module: str, environment: Environment) -> None:
        self._shell, self._module, self._environment = shell, module, environment

    def run(self, stdin: bytes) -> tuple[str, str]:
        """Returns the result and all other output. Takes one command if the binary is cached."""
        reply = self._try_to_run(stdin)
        if not RESULT.search(reply["stdout"]) and LACKS.search(reply["stdout"]):
            self.provide()
            reply = self._try_to_run(stdin)
        result = RESULT.search(reply["stdout"])
        rest = RESULT.sub("", reply["stdout"], count=1)
        return result[1] if result else "", f"{reply['stderr']}\n{rest}"

    def provide(self) -> binaries.Binary:
        """Returns the binary with its path on the host. Only one fork copies it there."""
        account = hashlib.sha256(self._shell.account.encode()).hexdigest()
        with locked(Path(constants.DEFAULT_LOCAL_TMP, f"slipway-{account}")):
            reply = self._call(f"locate {self._names()}")
            if lacks := LACKS.search(reply["stdout"]):
                binary = binaries.provide(self._module, platform_name(*lacks.groups()))
                name = binary.content_name
                reply = self._call(f"store {name} && locate {name}", Path(binary.path).read_bytes())
        if has := HAS.search(reply["stdout"]):
            return binaries.Binary(has[1], self._binary_args())
        raise AnsibleActionFail(
            f"Cannot copy the module to the host: {(reply['stderr'] or reply['stdout']).strip()}. "
            "To keep it elsewhere, set SLIPWAY_CACHE in the task's environment."
        )

    def _try_to_run(self, stdin: bytes) -> dict[str, Any]:
        """Exports the environment last, because its PATH may lack the script's commands."""
        command = f'set -- "$binary" {shlex.join(self._binary_args())}'
        start = f'{command}\n{exports(self._environment)}run_module "$@"'
        return self._call(f"find_binary {self._names()} || exit 0\n{start}", stdin)

    def _names(self) -> str:
        return " ".join(binary.content_name for binary in binaries.available(self._module).values())

    def _binary_args(self) -> tuple[str, ...]:
        """The binary's arguments, which are the same on every platform."""
        return next((binary.args for binary in binaries.available(self._module).values()), ())

    def _call(self, line: str, stdin: bytes = b"") -> dict[str, Any]:
        chosen = {name: it for name, it in self._environment.items() if name == "SLIPWAY_CACHE"}
        return self._shell.run(exports(chosen) + FUNCTIONS.read_text() + line, stdin)
