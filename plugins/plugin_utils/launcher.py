# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A small launcher module, because Ansible's async wrapper only starts modules that it copies."""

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
    """Yields the name of a module that starts the binary in that environment."""
    script = f'{exports(environment)}exec {shlex.join([binary.path, *binary.args])} "$1"'
    # Ansible detects a module's type from phrases in its text. Encode the script, because a
    # variable's value could contain such a phrase.
    octal = "".join(f"\\{byte:03o}" for byte in script.encode(errors="surrogateescape"))
    with tempfile.TemporaryDirectory(prefix="slipway_", dir=constants.DEFAULT_LOCAL_TMP) as folder:
        name = Path(folder).name
        Path(folder, name).write_text(f"#!/bin/sh\n# WANT_JSON\neval \"$(printf '{octal}')\"\n")
        module_loader.add_directory(folder)
        yield f"ansible.legacy.{name}"
