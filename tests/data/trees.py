"""A tree with everything that a copy can get wrong, and a way to compare trees.

It needs only the standard library, so that a pod can run it: `python3 -c "<this>" FOLDER`.
"""

import hashlib
import os
import stat
import struct
import sys
from pathlib import Path

AWKWARD_NAMES = ["-rf", "a b", "new\nline", "$(touch owned)", "'\"`", "é*?[", "\udcff", "x" * 255]
MEBIBYTE = 1 << 20
# Reading for user 1234, in the kernel's form of an access control list.
ENTRIES = [(1, 6, -1), (2, 4, 1234), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in ENTRIES)


def grow(root, has_owners=True):
    for name in AWKWARD_NAMES:
        (root / name).write_bytes(os.fsencode(name))
    (root / "empty").mkdir()
    (deep := root / "a/b/c").mkdir(parents=True)
    (deep / "rows").write_bytes(hashlib.shake_128(b"rows").digest(2 * MEBIBYTE + 5))
    (deep / "nothing").touch()
    os.link(deep / "rows", root / "same rows")
    (root / "relative").symlink_to("a/b/c/rows")
    (root / "dangling").symlink_to("/etc/no such file")
    os.mkfifo(root / "pipe")
    with (root / "sparse").open("wb") as sparse:
        sparse.seek(300 * MEBIBYTE + 17)
        sparse.write(b"island")
        sparse.truncate(1024 * MEBIBYTE)
    (tool := root / "tool").write_text("#!/bin/sh\n")
    if has_owners:
        for path, owner in [(tool, 1234), (deep, 999), (root / "relative", 7), (root, 70)]:
            os.chown(path, owner, owner + 1, follow_symlinks=False)
    for name in ("user.b", "user.a"):
        os.setxattr(tool, name, b"\0" + name.encode())
    os.setxattr(deep, "user.folder", b"")
    os.setxattr(deep / "nothing", "system.posix_acl_access", ACL)
    for path, mode in [(tool, 0o4750), (root / "a/b", 0o555), (root / "empty", 0o3770)]:
        path.chmod(mode)
    for age, path in enumerate([tool, deep, root / "dangling"]):
        os.utime(path, (0, 1_000_000_000 + age), follow_symlinks=False)


def describe(root):
    """All that a copy must keep, by path."""
    paths = [Path(top, it) for top, folders, files in os.walk(root) for it in folders + files]
    paths, first_names = sorted(it for it in paths if it != root / "lost+found"), {}
    return {str(it.relative_to(root)): entry(it, first_names) for it in paths}


def entry(path, first_names):
    status, names = path.lstat(), os.listxattr(path, follow_symlinks=False)
    # XFS shows its access control lists once more under such a name.
    names = [name for name in names if not name.startswith("trusted.SGI_")]
    facts = {
        "mode": stat.filemode(status.st_mode),
        "owner": [status.st_uid, status.st_gid],
        "time": int(status.st_mtime),
        "attributes": {it: os.getxattr(path, it, follow_symlinks=False).hex() for it in names},
        "same as": first_names.setdefault(status.st_ino, path.name),
    }
    if path.is_symlink():
        facts["target"] = str(path.readlink())
    elif path.is_file():
        facts |= {"size": status.st_size, "contents": contents(path, status)}
    return facts


def contents(path, status):
    if status.st_blocks * 512 + MEBIBYTE > status.st_size:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    with path.open("rb") as sparse:
        start = sparse.seek(0, os.SEEK_DATA)
        data = sparse.read(sparse.seek(start, os.SEEK_HOLE) - sparse.seek(start))
    return (
        f"sparse, with {data.strip(bytes(1))} at {start + len(data) - len(data.lstrip(bytes(1)))}"
    )


if __name__ == "__main__":
    grow(Path(sys.argv[1]))
