"""What `make dist` packs. A file of any bytes serves for another platform's binary."""

import os
import random
import tarfile
import tempfile

import pytest

from scripts.pack import ROOT, pack

from ..bed.ansible import Ansible
from ..core.test_command_line import MODULES

PLATFORMS = {
    "x86_64-unknown-linux-musl": "linux-x86_64",
    "aarch64-unknown-linux-gnu": "linux-aarch64",
    "powerpc64le-unknown-linux-gnu": "linux-ppc64le",
    "aarch64-apple-darwin": "darwin-aarch64",
}


def binary(folder, target, contents):
    path = folder / target / "release/slipway"
    path.parent.mkdir(parents=True)
    path.write_bytes(contents)
    return path


def files_in(folder):
    def facts(path):
        is_program = os.access(path, os.X_OK)
        return path.readlink() if path.is_symlink() else (is_program, path.read_bytes())

    return {it.relative_to(folder): facts(it) for it in folder.rglob("*") if not it.is_dir()}


def test_ansible_galaxy_installs_what_the_other_tests_unpack(
    each_ansible, tarball, unpacked, tmp_path
):
    installed = files_in(Ansible(tmp_path, each_ansible.programs).install(tarball).collection)
    wanted = files_in(unpacked)
    assert installed.keys() == wanted.keys()
    assert [path for path in wanted if installed[path] != wanted[path]] == []


def test_each_target_gets_its_own_binary_behind_a_link_for_each_module(tmp_path):
    binaries = [binary(tmp_path, target, target.encode()) for target in PLATFORMS]
    with tarfile.open(pack(binaries, tmp_path, "https://example.org/ours")) as tarball:
        for target, platform in PLATFORMS.items():
            for module in MODULES:
                link = tarball.getmember(f"libexec/{platform}/slipway_{module}")
                assert link.issym()
                assert tarball.extractfile(link).read() == target.encode()
        assert b"https://example.org/ours" in tarball.extractfile("MANIFEST.json").read()


def test_a_file_that_lies_in_the_checkout_stays_out(tmp_path):
    with tempfile.NamedTemporaryFile(dir=ROOT, suffix=".kubeconfig"):
        path = pack([binary(tmp_path, "x86_64-unknown-linux-gnu", b"")], tmp_path)
    with tarfile.open(path) as tarball:
        assert [name for name in tarball.getnames() if name.endswith(".kubeconfig")] == []


def test_a_tarball_over_galaxys_limit_is_refused(tmp_path):
    large = binary(tmp_path, "x86_64-unknown-linux-gnu", random.Random(0).randbytes(20_000_000))
    with pytest.raises(SystemExit, match="over Galaxy's 20,000,000"):
        pack([large], tmp_path / "dist")
    assert not (tmp_path / "dist").exists()


def test_two_targets_for_one_platform_are_refused(tmp_path):
    both = [binary(tmp_path, f"x86_64-unknown-linux-{libc}", b"") for libc in ("gnu", "musl")]
    with pytest.raises(SystemExit, match="Two targets are for linux-x86_64"):
        pack(both, tmp_path)
