# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Platform names, as used for the folders in libexec."""

from __future__ import annotations

import os

USUAL_SPELLING = {"amd64": "x86_64", "arm64": "aarch64", "powerpc64le": "ppc64le"}


def platform_name(system: str, machine: str) -> str:
    """Converts the output of `uname -sm` to a name such as `linux-x86_64`."""
    return f"{system.lower()}-{USUAL_SPELLING.get(machine, machine)}"


def this_platform() -> str:
    return platform_name(os.uname().sysname, os.uname().machine)
