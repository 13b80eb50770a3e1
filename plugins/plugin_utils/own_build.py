# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the modules at first use, if the collection has no binary for the controller."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from .locks import locked
from .platforms import this_platform

SOURCES = ["Cargo.*", ".cargo/*", "crates/**/*"]
BUILDS_KEPT = 4
LINES_QUOTED = 20


class OwnBuild:
    """Stored outside the collection, which may be read-only and which each install replaces."""

    def __init__(self, collection: Path) -> None:
        self.collection = collection
        cache = os.environ.get("SLIPWAY_CACHE") or "~/.cache/slipway"
        self.folder = Path(cache).expanduser().absolute() / "builds" / this_platform()
        self.binary = self.folder / f"slipway-{self._digest():.16}"

    def make(self) -> Path:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with locked(self.folder / "lock"):
                if not self.binary.is_file():
                    self._build()
                    self._drop_old_builds()
        except OSError as error:
            raise AnsibleActionFail(
                f"Cannot build slipway.infra: {error}. "
                "Set SLIPWAY_CACHE to a writable folder with free space."
            ) from error
        return self.binary

    def _digest(self) -> str:
        digest = hashlib.sha256()
        for path in sorted(path for pattern in SOURCES for path in self.collection.glob(pattern)):
            if path.is_file():
                digest.update(bytes(path.relative_to(self.collection)) + b"\0")
                digest.update(path.read_bytes() + b"\0")
        return digest.hexdigest()

    def _build(self) -> None:
        problem = f"This copy of slipway.infra has no binary for {this_platform()}"
        advice = (
            "Install Rust 1.95 or later (https://rustup.rs) and a C compiler, or download a "
            "release's slipway-infra-<version>.tar.gz and give it to "
            "`ansible-galaxy collection install --force`."
        )
        if not shutil.which("cargo"):
            raise AnsibleActionFail(f"{problem}, and cargo is not in PATH to build one. {advice}")
        Display().display(
            f"{problem}. Building it once with cargo, in {self.folder}. This takes a few minutes.",
            stderr=True,
        )
        # This folder survives an interrupted build, so that the next build resumes.
        work = self.folder / "work"
        choices = ["--locked", "--release", "--bin", "slipway", "--target", "host-tuple"]
        cargo = subprocess.run(
            ["cargo", "build", *choices, "--target-dir", work],
            cwd=self.collection,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if cargo.returncode != 0:
            log_tail = "\n".join(cargo.stderr.splitlines()[-LINES_QUOTED:])
            raise AnsibleActionFail(f"{problem}, and cargo cannot build one. {advice}\n{log_tail}")
        next(work.glob("*/release/slipway")).replace(self.binary)
        shutil.rmtree(work)

    def _drop_old_builds(self) -> None:
        builds = sorted(self.folder.glob("slipway-*"), key=lambda path: path.stat().st_mtime)
        for old in builds[:-BUILDS_KEPT]:
            old.unlink()
