# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Building the modules at first use, for a controller that the collection has no binary for."""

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
    """Kept outside the collection, which may be read-only and which each install replaces."""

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
                f"Cannot build slipway.infra: {error}. Set SLIPWAY_CACHE to a folder with room."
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
        lack = f"This copy of slipway.infra has no binary for {this_platform()}"
        ways_out = (
            "Install Rust 1.95 or later (https://rustup.rs) and a C compiler, or download a "
            "release's slipway-infra-<version>.tar.gz and give it to "
            "`ansible-galaxy collection install --force`."
        )
        if not shutil.which("cargo"):
            raise AnsibleActionFail(f"{lack}, and cargo is not in PATH to build one. {ways_out}")
        Display().display(
            f"{lack}. Building it once with cargo, in {self.folder}. This takes a few minutes.",
            stderr=True,
        )
        # It outlasts a build that is interrupted, so that the next one resumes.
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
            last_words = "\n".join(cargo.stderr.splitlines()[-LINES_QUOTED:])
            raise AnsibleActionFail(f"{lack}, and cargo cannot build one. {ways_out}\n{last_words}")
        next(work.glob("*/release/slipway")).replace(self.binary)
        shutil.rmtree(work)

    def _drop_old_builds(self) -> None:
        builds = sorted(self.folder.glob("slipway-*"), key=lambda path: path.stat().st_mtime)
        for old in builds[:-BUILDS_KEPT]:
            old.unlink()
