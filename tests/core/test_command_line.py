"""The binaries from a shell."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
import yaml

from ..binaries import built

ROOT = Path(__file__).parents[2]
MODULES = sorted(path.stem for path in (ROOT / "plugins/modules").glob("*.py"))
PT_INTERP = 3


def shell(program, *words, environment=None):
    command = [built(program), *words]
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, env=environment or {}, check=False, **options)


def needs_a_loader(path):
    with path.open("rb") as binary:
        head = binary.read(4096)
    assert head.startswith(b"\x7fELF\x02\x01")
    start, size, count = struct.unpack_from("<32xQ14xHH", head)
    return any(
        struct.unpack_from("<I", head, start + n * size)[0] == PT_INTERP for n in range(count)
    )


@pytest.mark.parametrize("module", MODULES)
def test_each_module_describes_itself(module):
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert shell("slipway", module, "--version").stdout == f"{module} {version}\n"
    assert f"ansible-doc slipway.infra.{module}" in shell("slipway", module, "--help").stdout
    assert json.loads(shell("slipway", module, "--schema").stdout)["properties"]


def test_a_modules_own_binary_is_static_and_holds_no_other_module():
    assert needs_a_loader(Path("/bin/sh"))
    assert not needs_a_loader(built("pvc"))
    assert not needs_a_loader(built("slipway"))
    assert shell("pvc", "--schema").stdout == shell("slipway", "pvc", "--schema").stdout
    assert b"v1/clustertemplates" in built("slipway").read_bytes()
    assert b"v1/clustertemplates" not in built("pvc").read_bytes()


def test_arguments_come_from_a_file_as_windows_saves_it(k8s):
    file = k8s.folder / "args.json"
    file.write_bytes(b'\xef\xbb\xbf{\r\n"name": "data",\r\n"size": "1Gi"\r\n}\r\n')
    process = shell("pvc", "--check", "--diff", file, environment=k8s.connection)
    assert json.loads(process.stdout)["diff"]["after"]["size"] == "1Gi"
    assert k8s.claims.names() == []


def test_a_file_that_is_not_json_is_named_and_not_quoted(tmp_path):
    file = tmp_path / "args.yml"
    file.write_text("api_key: hunter2\n")
    process = shell("pvc", file)
    assert process.returncode == 1
    assert "args.yml: they are not JSON" in json.loads(process.stdout)["msg"]
    assert "hunter2" not in process.stdout + process.stderr
