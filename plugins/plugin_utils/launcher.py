# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's async wrapper starts only a module that it has copied. This is a small one to copy."""

from __future__ import annotations

import contextlib
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ansible import constants
from ansible.plugins.loader import module_loader

from .binaries import Binary
from .environment import Environment, exports


@contextlib.contextmanager
def launcher(binary: Binary, environment: Environment) -> Iterator[str]:
    """Gives the name of a module that starts the binary in that environment."""
    script = f'{exports(environment)}exec {shlex.join([str(binary.path), *binary.words])} "$1"'
    # Ansible tells a module's kind by phrases in its text, and a variable could hold one.
    octal = "".join(f"\\{byte:03o}" for byte in script.encode(errors="surrogateescape"))
    with tempfile.TemporaryDirectory(prefix="slipway_", dir=constants.DEFAULT_LOCAL_TMP) as folder:
        name = Path(folder).name
        Path(folder, name).write_text(f"#!/bin/sh\n# WANT_JSON\neval \"$(printf '{octal}')\"\n")
        module_loader.add_directory(folder)
        yield f"ansible.legacy.{name}"
