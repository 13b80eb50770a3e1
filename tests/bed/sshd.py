"""A remote host: OpenSSH's real server on loopback, in namespaces with an account of their own."""

import shlex
import socket
import subprocess
from pathlib import Path
from shutil import which

from .processes import Server, free_port
from .programs import TOOLS, program

# All that the host has in its PATH: what docs/install.md asks for, and the sleep that Ansible adds.
COMMANDS = "cat chmod dd find id ls mkdir mv rm sleep tail uname wc"
UID = 1234
# The account's login shell, which notes what `ps` would show.
SHELL = """#!/bin/sh
printf '%s\\n' "$*" >> {log}
exec /bin/sh "$@"
"""
# The real sudo needs a second account. This one keeps the old HOME, and may ask for a password.
SUDO = """#!/bin/sh
[ -t 0 ] && {stty} -echo
for word; do
    if [ "$before" = -p ]; then
        printf %s "$word" >&2 && read -r typed && [ "$typed" = sesame ] || exit 1
    fi
    before=$word
done
exec {unshare} --map-root-user /bin/sh -c "$word"
"""


class Host:
    def __init__(self, folder, home_mount="rw"):
        self.folder, self.port = folder, free_port()
        self.home, self.var_tmp, self.bin = (folder / it for it in ("a home", "var tmp", "bin"))
        self.command_log = folder / "commands"
        for made in (self.home, self.var_tmp, self.bin):
            made.mkdir()
        for name in COMMANDS.split():
            (self.bin / name).symlink_to(which(name))
        self.add_command("login", SHELL.format(log=shlex.quote(str(self.command_log))))
        self.add_command("sudo", SUDO.format(stty=which("stty"), unshare=which("unshare")))
        (folder / "passwd").write_text(f"deploy:*:{UID}:{UID}::{self.home}:{self.bin}/login\n")
        (folder / "group").write_text(f"deploy:*:{UID}:\n")
        for key in ("host_key", "user_key"):
            keygen = [program("ssh-keygen", "programs"), "-q", "-N", "", "-f", folder / key]
            subprocess.run(keygen, check=True)
        host_key = (folder / "host_key.pub").read_text()
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        self.server = self._server(home_mount)

    def __enter__(self):
        self.server.start()
        self.server.wait_until(self._answers)
        return self

    def __exit__(self, *_):
        self.server.stop()

    def add_command(self, name, script):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    @property
    def variables(self):
        """For an inventory."""
        known_hosts = f"UserKnownHostsFile={self.folder}/known_hosts"
        return {
            "ansible_connection": "ssh",
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "deploy",
            "ansible_private_key_file": str(self.folder / "user_key"),
            "ansible_ssh_common_args": f"-F none -o IdentitiesOnly=yes -o {known_hosts}",
            "ansible_ssh_executable": str(program("ssh", "programs")),
            "ansible_sftp_executable": str(program("sftp", "programs")),
            "ansible_remote_tmp": "/var/tmp/ansible",
            "ansible_async_dir": "/var/tmp/async",
            "ansible_python_interpreter": "/nonexistent",
        }

    def commands(self):
        return self.command_log.read_text().splitlines()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _server(self, home_mount):
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host_key",
            "AuthorizedKeysFile": self.folder / "user_key.pub",
            "StrictModes": "no",
            "PidFile": "none",
            "MaxStartups": 100,
            "Compression": "no",
            "SetEnv": f"PATH={self.bin}",
            "Subsystem": f"sftp {TOOLS}/programs/libexec/sftp-server",
        }
        options = [f"-o{name}={value}" for name, value in settings.items()]
        sshd = [program("sshd", "programs"), "-D", "-e", "-f", "/dev/null", *options]
        steps = [
            ["mount", "--bind", "passwd", "/etc/passwd"],
            ["mount", "--bind", "group", "/etc/group"],
            ["mount", "--bind", self.var_tmp, "/var/tmp"],
            ["mount", "--bind", self.home, self.home],
            ["mount", "-o", f"remount,bind,{home_mount}", self.home],
            ["mount", "-t", "devpts", "-o", "ptmxmode=666", "devpts", "/dev/pts"],
            ["mount", "--bind", "/dev/pts/ptmx", "/dev/ptmx"],
            # As root, sshd would switch to accounts that the namespace lacks.
            ["exec", "unshare", f"--map-user={UID}", f"--map-group={UID}", *sshd],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in steps)
        words = ["--map-root-user", "--mount", "--pid", "--kill-child", "sh", "-c", script]
        return Server(Path(which("unshare")), self.folder, {}, "sshd", words)
