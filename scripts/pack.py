"""Packs the collection, with a binary for each platform, into a Galaxy tarball."""

from __future__ import annotations

import argparse
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from plugins.plugin_utils.platforms import platform_name

ROOT = Path(__file__).parents[1]
GALAXY_LIMIT = 20_000_000
# Only these are packed, so that other files in a checkout, such as a kubeconfig, stay out.
FOLDERS = [".cargo", "crates", "docs", "galaxy", "meta", "playbooks", "plugins", "roles"]
FILES = ["Cargo.lock", "Cargo.toml", "CHANGELOG.md", "LICENSE", "README.md"]


def pack(binaries: list[Path], output: Path, repository: str | None = None) -> Path:
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    galaxy["repository"] = repository or galaxy["repository"]
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "collection")
        for name in FOLDERS:
            shutil.copytree(ROOT / name, stage / name)
        for name in FILES:
            shutil.copy(ROOT / name, stage)
        (stage / "galaxy.yml").write_text(yaml.safe_dump(galaxy))
        for binary in binaries:
            add_binary(stage, binary)
        build = ["collection", "build", "--output-path", scratch, str(stage)]
        subprocess.run(
            [Path(sys.executable).with_name("ansible-galaxy"), *build],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        (tarball,) = Path(scratch).glob("*.tar.gz")
        if (size := tarball.stat().st_size) > GALAXY_LIMIT:
            sys.exit(f"{size:,} bytes is over Galaxy's {GALAXY_LIMIT:,}. Pack fewer targets.")
        output.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(tarball, output))


def add_binary(stage: Path, binary: Path) -> None:
    """Adds one binary and a symlink per module. Separate binaries would exceed Galaxy's limit."""
    folder = stage / "libexec" / platform_of(binary)
    if folder.exists():
        sys.exit(f"Two targets are for {folder.name}. Give only one of them.")
    folder.mkdir(parents=True)
    # Hosts cache the binary by digest. With the digest in the name, tasks need not compute it.
    copy = folder / f"slipway-{hashlib.sha256(binary.read_bytes()).hexdigest():.16}"
    shutil.copyfile(binary, copy).chmod(0o755)
    for module in (stage / "plugins/modules").glob("*.py"):
        (folder / f"slipway_{module.stem}").symlink_to(copy.name)


def platform_of(binary: Path) -> str:
    """Parses Cargo's path, `<machine>-<vendor>-<system>[-<libc>]/<profile>/slipway`."""
    machine, _vendor, system, *_libc = binary.parents[1].name.split("-")
    return platform_name(system, machine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, nargs="+", help="where Cargo has built them")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the tarball")
    parser.add_argument("--repository", help="the address that Galaxy shows")
    print(pack(**vars(parser.parse_args())))
