# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A shell on the task's host, which gets nothing on its command line."""

from __future__ import annotations

import shlex
from typing import Any


class HostShell:
    def __init__(self, action: Any) -> None:
        self._action, self._connection = action, action._connection

    @property
    def account(self) -> str:
        """Equal for tasks that end up as one user on one host."""
        context, user = self._action._play_context, self._action._get_remote_user()
        return repr(
            [context.remote_addr, context.port, user, self._action.get_become_option("become_user")]
        )

    def run(self, script: str, stdin: bytes = b"") -> dict[str, Any]:
        """The script comes first on standard input, and dd takes no more than that."""
        # Under sshpass, Ansible takes most other statuses for a broken connection.
        head = f"{script}\nexit 0\n".encode(errors="surrogateescape")
        command = f'eval "$(dd bs=1 count={len(head)} 2> /dev/null)"'
        if self._can_pipe():
            self._refuse_a_terminal()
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
        """sudo may insist on a terminal, unless pipelining is on."""
        if self._is_mitogen():
            return True
        if self._connection.become:
            return bool(self._action._is_pipelining_enabled("new"))
        return bool(self._connection.has_pipelining)

    def _refuse_a_terminal(self) -> None:
        """It would echo the input. The last flag beats earlier ones, and ~/.ssh/config."""
        if self._connection.transport == "ssh" and not self._is_mitogen():
            flags = self._connection.get_option("ssh_extra_args") or ""
            self._connection.set_option("ssh_extra_args", f"{flags} -T")

    def _is_mitogen(self) -> bool:
        """Its interpreter on the host pipes to any command, and has no terminal."""
        return type(self._connection).__module__.rpartition(".")[2].startswith("mitogen_")
