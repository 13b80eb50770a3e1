# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The binaries that this copy of the collection ships or can build."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ansible.errors import AnsibleActionFail

from .own_build import OwnBuild
from .platforms import this_platform

COLLECTION = Path(__file__).parents[2]
LIBEXEC = COLLECTION / "libexec"


@dataclass(frozen=True)
class Binary:
    path: Path
    # The arguments after the path: the module's name for the combined binary, otherwise none.
    args: tuple[str, ...]

    @property
    def content_name(self) -> str:
        """`slipway-<digest>-<size>`. A packed or built binary has its digest in its name."""
        name = self.path.name
        if not name.startswith("slipway-"):
            name = f"slipway-{hashlib.sha256(self.path.read_bytes()).hexdigest():.16}"
        return f"{name}-{self.path.stat().st_size}"


def available(module: str) -> dict[str, Binary]:
    """The module's existing binaries, by platform. Builds nothing."""
    found = {
        path.parent.name: Binary(path.resolve(), (module,) if path.is_symlink() else ())
        for path in LIBEXEC.glob(f"*/slipway_{module}")
    }
    if this_platform() not in found and (built := OwnBuild(COLLECTION).binary).is_file():
        found[this_platform()] = Binary(built, (module,))
    return found


def provide(module: str, platform: str) -> Binary:
    found = available(module)
    if platform in found:
        return found[platform]
    if platform == this_platform():
        return Binary(OwnBuild(COLLECTION).make(), (module,))
    raise AnsibleActionFail(
        f"This copy of slipway.infra has no binary for the host's platform, {platform} (it has: "
        f"{', '.join(sorted(found)) or 'none'}). Give the task `delegate_to: localhost`, or "
        "install a tarball that `make dist TARGETS=...` has made for that platform."
    )
