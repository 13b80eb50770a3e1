"""Saves processor time in Ansible's short-lived processes, here and on the lab's machines."""

import contextlib
import gc
import marshal
import os
import sys
import zipimport

compile_source = zipimport._compile_source


def compile_once(name, source):
    """A Python module arrives as a zip of sources, and compiling them is a third of a task."""
    from importlib.util import source_hash

    folder = os.path.expanduser(f"~/.cache/{sys.implementation.cache_tag}")
    path = f"{folder}/{source_hash(source).hex()}"
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return marshal.loads(file.read())
    code, draft = compile_source(name, source), f"{path}.{os.getpid()}"
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
        with open(draft, "wb") as file:
            marshal.dump(code, file)
        os.rename(draft, path)
    return code


zipimport._compile_source = compile_once
# Collecting garbage is an eighth of a process's time.
gc.disable()
