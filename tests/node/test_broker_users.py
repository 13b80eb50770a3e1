"""Only its own user can reach the broker. It takes root to be another user."""

import json
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from ..bed.play import Play
from ..bed.processes import free_port
from ..binaries import built

OWNER, STRANGER = 61001, 61002
CALL = json.dumps({"Get": [0] * 32}).encode()


def answer_to(user, path):
    """What a call gets when the user makes it."""
    os.seteuid(user)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(path))
            connection.sendall(struct.pack(">I", len(CALL)) + CALL)
            return connection.recv(4)
    except ConnectionError:
        return b""
    finally:
        os.seteuid(0)


def test_the_broker_answers_its_own_user_alone_and_shows_nothing():
    with Play() as play, subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=OWNER) as playbook:
        binary = shutil.copy(built("pvc"), play.folder)
        os.chown(play.folder, OWNER, OWNER)
        play.folder.chmod(0o755)
        args = {"name": "data", "host": f"http://127.0.0.1:{free_port()}", "api_key": "token"}
        args["_play"] = play.args["_play"] | {"pid": playbook.pid}
        options = {"input": json.dumps(args), "text": True, "user": OWNER, "env": {"KEY": "secret"}}
        assert "cannot be reached" in subprocess.run(binary, capture_output=True, **options).stdout

        (process,) = (Path(f"/proc/{it}") for it in play.brokers())
        # The files of a process that cannot dump core belong to root.
        assert ((process / "environ").owner(), (process / "environ").read_bytes()) == ("root", b"")
        opened = [str(it.readlink()) for it in (process / "fd").iterdir()]
        assert {it for it in opened if it.startswith("/")} == {"/dev/null"}

        (path,) = (play.folder / "slipway-broker").iterdir()
        assert answer_to(OWNER, path) == bytes(4)
        with pytest.raises(PermissionError):
            answer_to(STRANGER, path)
        # No folder keeps root out, so this is the broker's own check.
        assert answer_to(0, path) == b""
