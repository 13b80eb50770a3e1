# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The binaries that this copy of the collection ships or can build."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ansible.errors import AnsibleActionFail

from . import worker
from .own_build import OwnBuild
from .platforms import this_platform

COLLECTION = Path(__file__).parents[2]
REAL_COLLECTION = f"{COLLECTION.resolve()}/"
LIBEXEC = COLLECTION / "libexec"


@dataclass(frozen=True)
class Binary:
    path: str
    # The arguments after the path: the module's name for the combined binary, otherwise none.
    args: tuple[str, ...]

    @property
    def content_name(self) -> str:
        """`slipway-<digest>-<size>`. A packed or built binary has its digest in its name."""
        path = Path(self.path)
        name = path.name
        if not name.startswith("slipway-"):
            name = f"slipway-{hashlib.sha256(path.read_bytes()).hexdigest():.16}"
        return f"{name}-{path.stat().st_size}"


def available(module: str) -> dict[str, Binary]:
    """The module's existing binaries, by platform. Builds nothing."""
    platforms = [folder.name for folder in LIBEXEC.glob("*")]
    found = {platform: it for platform in platforms if (it := _packed(module, platform))}
    if this_platform() not in found and (built := OwnBuild(COLLECTION).binary).is_file():
        found[this_platform()] = Binary(str(built), (module,))
    return found


def provide(module: str, platform: str) -> Binary:
    if binary := _packed(module, platform):
        return binary
    found = available(module)
    if platform in found:
        return found[platform]
    if platform == this_platform():
        worker.end_with_playbook()
        return Binary(str(OwnBuild(COLLECTION).make()), (module,))
    raise AnsibleActionFail(
        f"This copy of slipway.infra has no binary for the host's platform, {platform} (it has: "
        f"{', '.join(sorted(found)) or 'none'}). Give the task `delegate_to: localhost`, or "
        "install a tarball that `make dist TARGETS=...` has made for that platform."
    )


def _packed(module: str, platform: str) -> Binary | None:
    folder = f"{REAL_COLLECTION}libexec/{platform}"
    path = f"{folder}/slipway_{module}"
    if os.path.islink(path):
        return Binary(os.path.join(folder, os.readlink(path)), (module,))
    return Binary(path, ()) if os.path.isfile(path) else None
