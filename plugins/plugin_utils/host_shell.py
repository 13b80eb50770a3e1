# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs shell scripts on the task's host, without putting them on a command line."""

from __future__ import annotations

import shlex
from typing import Any


class HostShell:
    def __init__(self, action: Any) -> None:
        self._action, self._connection = action, action._connection

    @property
    def account(self) -> str:
        """A key that is equal for all tasks that run as the same user on the same host."""
        context, user = self._action._play_context, self._action._get_remote_user()
        return repr(
            [context.remote_addr, context.port, user, self._action.get_become_option("become_user")]
        )

    def run(self, script: str, stdin: bytes = b"") -> dict[str, Any]:
        """Sends the script ahead of `stdin`. dd reads exactly the script, and leaves the rest."""
        # Always exit 0: under sshpass, Ansible treats most other statuses as a broken connection.
        head = f"{script}\nexit 0\n".encode(errors="surrogateescape")
        command = f'eval "$(dd bs=1 count={len(head)} 2> /dev/null)"'
        if self._can_pipe():
            self._disable_terminal()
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
        """With `become`, pipes only if pipelining is on: sudo may require a terminal."""
        if self._is_mitogen():
            return True
        if self._connection.become:
            return bool(self._action._is_pipelining_enabled("new"))
        return bool(self._connection.has_pipelining)

    def _disable_terminal(self) -> None:
        """A terminal would echo the input. A final -T overrides other flags and ~/.ssh/config."""
        if self._connection.transport == "ssh" and not self._is_mitogen():
            flags = self._connection.get_option("ssh_extra_args") or ""
            self._connection.set_option("ssh_extra_args", f"{flags} -T")

    def _is_mitogen(self) -> bool:
        """Mitogen's interpreter on the host can pipe to any command, and has no terminal."""
        return type(self._connection).__module__.rpartition(".")[2].startswith("mitogen_")
