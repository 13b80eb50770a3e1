"""Packs the collection, with the binary that holds every module, into a Galaxy tarball."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from plugins.plugin_utils.platforms import platform_name

ROOT = Path(__file__).parents[1]


def pack(binary: Path, output: Path) -> Path:
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    left_out = shutil.ignore_patterns(".git", "libexec", *galaxy["build_ignore"])
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(shutil.copytree(ROOT, Path(scratch, "collection"), ignore=left_out))
        add_binary(stage, binary)
        build = ["collection", "build", "--force", "--output-path", str(output), str(stage)]
        subprocess.run(
            [Path(sys.executable).with_name("ansible-galaxy"), *build],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return output / "{namespace}-{name}-{version}.tar.gz".format_map(galaxy)


def add_binary(stage: Path, binary: Path) -> None:
    """One copy behind a link for each module: separate ones would soon pass Galaxy's 20 MB."""
    folder = stage / "libexec" / platform_name(os.uname().sysname, os.uname().machine)
    folder.mkdir(parents=True)
    shutil.copy(binary, folder / "slipway")
    for module in (stage / "plugins/modules").glob("*.py"):
        (folder / f"slipway_{module.stem}").symlink_to("slipway")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("output", type=Path, help="the folder for the tarball")
    print(pack(**vars(parser.parse_args())))
