# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A shell on the task's host, which gets nothing on its command line."""

from __future__ import annotations

import re
import shlex
from typing import Any

from . import environment

SSH_FLAGS = ("ssh_args", "ssh_common_args", "ssh_extra_args")
ASKS_FOR_A_TERMINAL = re.compile(r"(?<!\S)-[a-zA-Z]*t+\b|(?i:RequestTTY)")


class HostShell:
    def __init__(self, action: Any) -> None:
        self._action, self._connection = action, action._connection
        self._exports = environment.exports(environment.of_task(action))

    @property
    def account(self) -> str:
        """Equal for tasks that end up as one user on one host."""
        context, user = self._action._play_context, self._action._get_remote_user()
        return repr(
            [context.remote_addr, context.port, user, self._action.get_become_option("become_user")]
        )

    def run(self, script: str, stdin: bytes = b"") -> dict[str, Any]:
        """The script comes first on standard input, and dd takes no more than that."""
        head = (self._exports + script).encode(errors="surrogateescape")
        command = f'eval "$(dd bs=1 count={len(head)} 2> /dev/null)"'
        if self._can_pipe():
            return dict(self._action._low_level_execute_command(command, in_data=head + stdin))

        folder = self._action._make_tmp_path()
        try:
            file = self._connection._shell.join_path(folder, "input")
            self._action._transfer_data(file, head + stdin)
            self._action._fixup_perms2([folder, file], execute=False)
            command = f"exec < {shlex.quote(file)} && {command}"
            return dict(self._action._low_level_execute_command(command))
        finally:
            self._action._remove_tmp_path(folder)

    def _can_pipe(self) -> bool:
        """A terminal would echo the input. sudo may insist on one, unless pipelining is on."""
        if self._connection.transport == "ssh":
            flags = " ".join(self._connection.get_option(name) or "" for name in SSH_FLAGS)
            if ASKS_FOR_A_TERMINAL.search(flags):
                return False
        if self._connection.become:
            return bool(self._action._is_pipelining_enabled("new"))
        return bool(self._connection.has_pipelining)
