"""The program of the mover's pod: it compares two trees of files, or makes them equal.

No image can be published with the collection, so this text is passed to the interpreter of a stock
image. It needs Python 3.9. Its report is the pod's termination message, and its progress the log.
Memory grows only with the number of files whose other hard links have not been reached yet.
"""

from __future__ import annotations

import argparse
import contextlib
import ctypes
import errno
import fcntl
import hashlib
import json
import operator
import os
import re
import signal
import stat
import struct
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

Status = os.stat_result
Attributes = dict[str, bytes]

BLOCK, CHUNK = 1 << 12, 1 << 20
ZEROS = bytes(CHUNK)
# Each file is completed in this directory and then renamed, so none is ever half there. The
# directory exists until the copy is verified, and its time is that of the latest rename.
WORK = "/.slipway-partial"
DRAFT = f"{WORK}/file"
# These describe the mount or the file system, and differ from one volume to the next.
LOCAL_ATTRIBUTES = (
    "security.selinux",
    "security.ima",
    "security.evm",
    "system.nfs4_dacl",
    "system.nfs4_sacl",
    "btrfs.",
    "trusted.SGI_",
)
NFS_ACL, INHERIT_ONLY = "system.nfs4_acl", 8
IS_ROOT = os.geteuid() == 0


class Refusal(Exception):
    pass


class Tree:
    """A path in a tree starts with a slash, except that of the root, which is empty."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.rereads_storage = False

    def status(self, path: str) -> Status | None:
        try:
            return os.lstat(self.root + path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def children(self, folder: str) -> Iterator[tuple[str, Status]]:
        with contextlib.suppress(FileNotFoundError), os.scandir(self.root + folder) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}"
                if self.holds_data(path) and (status := self.status(path)):
                    yield path, status

    def holds_data(self, path: str) -> bool:
        if path != "/lost+found" or not os.path.isdir(self.root + path):
            return path != WORK
        return os.access(self.root + path, os.R_OK) and bool(os.listdir(self.root + path))

    def walk(self, folder: str = "") -> Iterator[tuple[str, Status]]:
        for path, status in self.children(folder):
            yield path, status
            if is_folder(status):
                yield from self.walk(path)

    def attributes(self, path: str) -> Attributes:
        try:
            names = os.listxattr(self.root + path, follow_symlinks=False)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            names = []
        kept = [name for name in names if not name.startswith(LOCAL_ATTRIBUTES)]
        return {name: os.getxattr(self.root + path, name, follow_symlinks=False) for name in kept}

    def chunks(self, path: str, status: Status) -> Iterator[tuple[int, bytes]]:
        """Yields each chunk with its offset, but may skip those that lie in a hole."""
        with open(self.root + path, "rb") as file:
            # For small files, that would take several times as long as the copy.
            if self.rereads_storage and status.st_size > CHUNK:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            offset = 0
            while offset < status.st_size:
                if is_sparse(status) and status.st_size > CHUNK:
                    try:
                        offset = file.seek(file.seek(offset, os.SEEK_DATA) // CHUNK * CHUNK)
                    except OSError as error:
                        if error.errno == errno.ENXIO:
                            return
                        raise
                yield offset, file.read(min(CHUNK, status.st_size - offset))
                offset += CHUNK

    def checksum(self, path: str, status: Status, progress: Progress | None = None) -> bytes:
        """It leaves out chunks of zeros, so that it does not depend on where the holes are."""
        digest = hashlib.sha256()
        for offset, data in self.chunks(path, status):
            if not ZEROS.startswith(data):
                digest.update(b"%d:" % offset)
                digest.update(data)
            if progress:
                progress.within_file(len(data))
        return digest.digest()

    def remove(self, path: str, status: Status) -> None:
        if is_folder(status):
            self.open_up(path, status)
            for child in self.children(path):
                self.remove(*child)
            os.rmdir(self.root + path)
        else:
            os.unlink(self.root + path)

    def open_up(self, folder: str, status: Status) -> None:
        if not IS_ROOT and status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(self.root + folder, status.st_mode | stat.S_IRWXU)

    def free_bytes(self) -> int:
        room = os.statvfs(self.root)
        return room.f_frsize * (room.f_bfree if IS_ROOT else room.f_bavail)


def is_folder(status: Status) -> bool:
    return stat.S_ISDIR(status.st_mode)


def is_sparse(status: Status) -> bool:
    return status.st_blocks * 512 < status.st_size


def footprint(status: Status) -> int:
    """This name's share of the space that the file needs."""
    size = min(status.st_size, status.st_blocks * 512)
    return -(-size // BLOCK) * BLOCK // (1 if is_folder(status) else max(status.st_nlink, 1))


def names_someone(acl: bytes, unless_flagged: int = 0) -> bool:
    """NFSv4 shows an ACL on every file. One that names no user or group restates the mode."""
    offset = 4
    while offset < len(acl):
        # After the count, each entry has a type, flags, rights and a padded name (RFC 7530).
        flags, length = struct.unpack_from(">4xI4xI", acl, offset)
        name = acl[offset + 16 : offset + 16 + length]
        if name not in (b"OWNER@", b"GROUP@", b"EVERYONE@") and not flags & unless_flagged:
            return True
        offset += 16 + length + -length % 4
    return False


class Census(NamedTuple):
    space: int
    entries: int
    last_change: int


def census(tree: Tree, other: Tree | None = None) -> Census:
    """Also refuses a tree that contains the other: two volumes can be parts of one share."""
    root, other_root = os.lstat(tree.root), other and os.lstat(other.root)
    if other_root and os.path.samestat(root, other_root):
        raise Refusal("The source and the destination are the same directory.")
    space, entries, last_change = 0, 0, root.st_ctime_ns
    for path, status in tree.walk():
        # Two mounts of one share may have different device numbers.
        identity = (status.st_ino, status.st_ctime_ns)
        if other_root and identity == (other_root.st_ino, other_root.st_ctime_ns):
            raise Refusal(f"One volume is the directory {path!a} of the other.")
        space, entries = space + footprint(status), entries + 1
        last_change = max(last_change, status.st_ctime_ns)
    return Census(space, entries, last_change)


class Progress:
    INTERVAL = 1

    def __init__(self, verb: str, total: int) -> None:
        self.verb, self.total = verb, total
        self.finished = self.of_file = 0
        self.started = self.shown = 0.0

    def within_file(self, size: int) -> None:
        self.of_file += size
        self.show()

    def after_file(self, status: Status) -> None:
        self.finished, self.of_file = self.finished + footprint(status), 0
        self.show()

    def show(self) -> None:
        now, done = time.monotonic(), min(self.finished + self.of_file, self.total)
        # What comes before the first file says nothing about the speed.
        if not self.started:
            self.started = self.shown = now
        if done and now >= self.shown + self.INTERVAL:
            self.shown, left = now, (now - self.started) * (self.total - done) / done
            span = f"{left:.0f} s" if left < 120 else f"{left / 60:.0f} min"
            amounts = f"{done >> 20:,} of {self.total >> 20:,} MiB"
            print(f"{self.verb} {amounts}, about {span} left", flush=True)


class Comparison:
    """One pass over both trees."""

    def __init__(self, source: Tree, destination: Tree, progress: Progress) -> None:
        self.source, self.destination, self.progress = source, destination, progress
        # For each inode with names still to come: its first name, and how many remain.
        self.links: dict[tuple[int, int], tuple[str, int]] = {}

    def first_name(self, path: str, status: Status) -> str:
        """Call it once for each name in the source."""
        if status.st_nlink < 2 or is_folder(status):
            return path
        inode = (status.st_dev, status.st_ino)
        first, remaining = self.links.pop(inode, (path, status.st_nlink))
        if remaining > 1:
            self.links[inode] = (first, remaining - 1)
        return first

    def attributes(self, path: str, target: str) -> tuple[Attributes, Attributes]:
        """Those of the source's file and those of its copy, as far as they have to be equal."""
        wanted, found = self.source.attributes(path), self.destination.attributes(target)
        acl, acl_of_copy = wanted.pop(NFS_ACL, b""), found.pop(NFS_ACL, b"")
        # An NFSv4 ACL cannot be removed, only replaced by the source's. Even then Linux's server
        # keeps a directory's inherit-only entries, so those do not count as a difference.
        if acl and (names_someone(acl) or names_someone(acl_of_copy, unless_flagged=INHERIT_ONLY)):
            wanted[NFS_ACL], found[NFS_ACL] = acl, acl_of_copy
        return wanted, found

    def difference(self, path: str, wanted: Status, first_name: str) -> str | None:
        found = self.destination.status(path)
        if not found:
            return "is missing"
        if first_name != path:
            linked = self.destination.status(first_name)
            return None if linked and os.path.samestat(found, linked) else "is not a hard link"
        if found.st_mode != wanted.st_mode or found.st_rdev != wanted.st_rdev:
            return "has another type or mode"
        if (found.st_uid, found.st_gid) != (wanted.st_uid, wanted.st_gid):
            return "has another owner"
        # Some file systems store no fractions of a second.
        if path and found[stat.ST_MTIME] != wanted[stat.ST_MTIME]:
            return "has another time"
        if operator.ne(*self.attributes(path, path)):
            return "has other extended attributes"
        if not is_folder(found) and found.st_nlink > wanted.st_nlink:
            return "has more hard links"
        return None if self.has_same_contents(path, wanted, found) else "has other contents"

    def has_same_contents(self, path: str, wanted: Status, found: Status) -> bool:
        if stat.S_ISLNK(wanted.st_mode):
            return os.readlink(self.source.root + path) == os.readlink(self.destination.root + path)
        return not stat.S_ISREG(wanted.st_mode) or (
            found.st_size == wanted.st_size
            and self.destination.checksum(path, found)
            == self.source.checksum(path, wanted, self.progress)
        )

    def differences(self) -> Iterator[tuple[str, str]]:
        for path, _ in self.destination.walk():
            if not self.source.status(path):
                yield path, "is not in the source"
        for path, status in self.source.walk():
            try:
                difference = self.difference(path, status, self.first_name(path, status))
            except FileNotFoundError:
                difference = "is not in the source"
            if difference:
                yield path, difference
            self.progress.after_file(status)


def foreign_file(source: Tree | None, destination: Tree, space: int) -> str | None:
    """A file of the destination that is neither the source's, nor left by an unfinished copy."""
    work = destination.status(WORK)
    comparison = source and Comparison(source, destination, Progress("Compared", space))
    for path, found in destination.walk():
        if is_folder(found) or (work and found.st_ctime_ns <= work.st_mtime_ns):
            continue
        wanted = source and source.status(path)
        if not comparison or not wanted or comparison.difference(path, wanted, path):
            return path
        comparison.progress.after_file(wanted)
    return None


class Copy(Comparison):
    """Changes only what differs, so a second attempt continues where the first stopped."""

    changes = 0

    def prune(self, folder: str = "") -> None:
        """This comes first, to make room. It also ensures that no link is followed later."""
        for path, found in self.destination.children(folder):
            wanted = self.source.status(path)
            if not wanted or is_folder(wanted) != is_folder(found):
                self.destination.remove(path, found)
                self.changes += 1
            elif is_folder(found):
                self.destination.open_up(path, found)
                self.prune(path)

    def fill(self, folder: str = "") -> None:
        for path, status in self.source.children(folder):
            try:
                (self.copy_folder if is_folder(status) else self.copy_file)(path, status)
            except FileNotFoundError:
                # A source that is in use may lose a file at any time.
                if draft := self.destination.status(DRAFT):
                    self.destination.remove(DRAFT, draft)
            except OSError as error:
                raise Refusal(f"Cannot copy {path!a}: {error.strerror}.") from error
            self.progress.after_file(status)

    def copy_folder(self, path: str, status: Status) -> None:
        if not self.destination.status(path):
            os.mkdir(self.destination.root + path, stat.S_IRWXU)
        self.fill(path)
        if self.difference(path, status, path):
            self.describe(path, path, status)
            self.changes += IS_ROOT or status.st_mode & stat.S_IRWXU == stat.S_IRWXU

    def copy_file(self, path: str, status: Status) -> None:
        first_name, root = self.first_name(path, status), self.destination.root
        if not self.difference(path, status, first_name):
            return
        if first_name != path:
            os.link(root + first_name, root + DRAFT, follow_symlinks=False)
        else:
            self.draft(path, status)
            self.describe(DRAFT, path, status)
        os.rename(root + DRAFT, root + path)
        self.changes += 1

    def draft(self, path: str, status: Status) -> None:
        draft = self.destination.root + DRAFT
        if stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(self.source.root + path), draft)
        elif stat.S_ISREG(status.st_mode):
            self.make_room(path, status)
            self.write(path, status)
        else:
            os.mknod(draft, status.st_mode, status.st_rdev)

    def make_room(self, path: str, status: Status) -> None:
        """The former version of a file stays until the new one is whole, if both fit."""
        former = self.destination.status(path)
        if former and self.destination.free_bytes() < footprint(status) * status.st_nlink + CHUNK:
            self.destination.remove(path, former)

    def write(self, path: str, status: Status) -> None:
        self.progress.of_file = 0
        with open(self.destination.root + DRAFT, "xb") as file:
            for offset, data in self.source.chunks(path, status):
                step = BLOCK if is_sparse(status) else CHUNK
                for start in range(0, len(data), step):
                    piece = data[start : start + step]
                    if step == CHUNK or not ZEROS.startswith(piece):
                        file.seek(offset + start)
                        file.write(piece)
                self.progress.within_file(len(data))
            if is_sparse(status):
                file.truncate(status.st_size)

    def describe(self, target: str, path: str, status: Status) -> None:
        """The order matters: chown clears capabilities and setuid, and chmod may clear an ACL."""
        full = self.destination.root + target
        os.chown(full, status.st_uid, status.st_gid, follow_symlinks=False)
        wanted, found = self.attributes(path, target)
        for name in found.keys() - wanted.keys():
            os.removexattr(full, name, follow_symlinks=False)
        for name in wanted:
            if name != NFS_ACL:
                self.set_attribute(target, path, name, wanted[name])
        if not stat.S_ISLNK(status.st_mode):
            os.chmod(full, status.st_mode)
        if NFS_ACL in wanted:
            self.set_attribute(target, path, NFS_ACL, wanted[NFS_ACL])
        os.utime(full, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)

    def set_attribute(self, target: str, path: str, name: str, value: bytes) -> None:
        try:
            os.setxattr(self.destination.root + target, name, value, follow_symlinks=False)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            raise Refusal(
                f"The destination cannot store the attribute {name!a} of {path or '/'!a}. "
                "Choose storage that can, or remove the attribute from the source."
            ) from error


def check_permissions(source: Tree) -> None:
    user, groups = os.geteuid(), {os.getegid(), *os.getgroups()}
    for path, status in source.walk():
        if not stat.S_ISLNK(status.st_mode) and not os.access(source.root + path, os.R_OK):
            if source.status(path):
                raise Refusal(f"User {user} may not read {path!a}.")
        elif status.st_uid != user or status.st_gid not in groups:
            owner = f"{status.st_uid}:{status.st_gid}"
            raise Refusal(f"User {user} cannot give a copy of {path!a} its owner, {owner}.")


def survey(source: Tree | None, destination: Tree | None, may_overwrite: bool) -> dict[str, object]:
    """Writes nothing."""
    if source and not IS_ROOT:
        check_permissions(source)
    needed = census(source, destination) if source else Census(0, 0, 0)
    report: dict[str, object] = {"bytes": needed.space, "files": needed.entries}
    if not destination:
        return report
    held, room = census(destination, source), os.statvfs(destination.root)
    report["is_empty"] = not held.entries
    # Some file systems report no limit, and some no size at all.
    report["room_for_bytes"] = destination.free_bytes() + held.space if room.f_blocks else None
    report["room_for_files"] = room.f_ffree + held.entries if room.f_files else None
    if not may_overwrite:
        report["foreign_file"] = foreign_file(source, destination, needed.space)
    if source and held.entries == needed.entries and not destination.status(WORK):
        comparison = Comparison(source, destination, Progress("Compared", needed.space))
        root_differs = IS_ROOT and comparison.difference("", os.lstat(source.root), "")
        report["is_equal"] = not root_differs and not any(comparison.differences())
    return report


def copy(source: Tree, destination: Tree, may_overwrite: bool, is_live: bool) -> dict[str, object]:
    volume = os.open(destination.root, os.O_RDONLY)
    # A pod that was deleted by force may still be writing. NFS cannot lock a directory.
    with contextlib.suppress(OSError):
        fcntl.flock(volume, fcntl.LOCK_EX)
    before = census(source, destination)
    census(destination, source)
    if not may_overwrite and (foreign := foreign_file(source, destination, before.space)):
        raise Refusal(f"The destination holds other files, such as {foreign!a}. Set overwrite.")

    clear_work(destination)
    os.mkdir(destination.root + WORK, stat.S_IRWXU)
    copying = Copy(source, destination, Progress("Copied", before.space))
    copying.prune()
    copying.fill()
    flush(volume)
    has_changed = verify(source, destination, before, is_live)
    clear_work(destination)
    # Often only root may change a volume's top directory.
    with contextlib.suppress(PermissionError):
        copying.describe("", "", os.lstat(source.root))
    flush(volume)
    return {
        "bytes": before.space,
        "files": before.entries,
        "is_equal": not copying.changes,
        "source_has_changed": has_changed,
    }


def clear_work(destination: Tree) -> None:
    if work := destination.status(WORK):
        destination.remove(WORK, work)


def flush(volume: int) -> None:
    if ctypes.CDLL(None, use_errno=True).syncfs(volume):
        raise Refusal(f"The destination did not store the copy: {os.strerror(ctypes.get_errno())}.")


def verify(source: Tree, destination: Tree, before: Census, is_live: bool) -> bool:
    """Returns whether the source changed during the copy, which only a live one may."""
    has_changed, destination.rereads_storage = False, True
    comparison = Comparison(source, destination, Progress("Verified", before.space))
    for path, difference in comparison.differences():
        now = source.status(path)
        has_moved = not now or not destination.status(path)
        if is_live and (has_moved or (now and now.st_ctime_ns >= before.last_change)):
            has_changed = True
        elif is_live or census(source) == before:
            raise Refusal(f"The copy failed verification: {path!a} {difference}.")
        else:
            has_changed = True
            break
    # A file that came and went, or changed after it was compared, shows only in the census.
    has_changed = has_changed or census(source) != before
    if has_changed and not is_live:
        raise Refusal("Something wrote to the source during the copy.")
    return has_changed


def find_archive(share: Tree, pattern: str) -> Tree:
    matching = [path for path, _ in share.children("") if re.fullmatch(pattern, path[1:])]
    archives = [Tree(share.root + path) for path in sorted(matching)]
    archives = [it for it in archives if any(it.children("")) and not it.status(WORK)]
    if not archives:
        raise Refusal(
            "The share has no archive of this claim that holds files. If the claim was moved or "
            "renamed, set volume_name to the name of its deleted volume. Otherwise omit recover."
        )
    if len(archives) > 1:
        names = ", ".join(os.path.basename(it.root) for it in archives)
        raise Refusal(
            f"The share has several archives of this claim: {names}. To choose one, set "
            "volume_name to the end of its name, such as the part from pvc- on."
        )
    return archives[0]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["survey", "copy"])
    parser.add_argument("--source", type=Tree)
    parser.add_argument("--archive", help="a pattern for the source's directory that is copied")
    parser.add_argument("--destination", type=Tree)
    parser.add_argument("--overwrite", action="store_true")
    parser.add_argument("--live", action="store_true", help="the source may change meanwhile")
    parser.add_argument("--report", required=True)
    options = parser.parse_args()
    # A container's first process ignores every signal that it does not handle.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.setrecursionlimit(10_000)
    try:
        source = options.source
        if options.archive:
            source = find_archive(source, options.archive)
        if source and source.status(WORK):
            raise Refusal(
                "The source is itself an unfinished copy. Finish that copy. Or, to take the files "
                f"as they are, remove the directory {WORK} from it."
            )
        if options.action == "survey":
            report = survey(source, options.destination, options.overwrite)
        else:
            report = copy(source, options.destination, options.overwrite, options.live)
    except (Refusal, OSError) as error:
        sys.exit(str(error))
    if foreign := report.get("foreign_file"):
        # The report is limited to 4 KiB, and a name need not be text.
        report["foreign_file"] = ascii(foreign)[:500]
    with open(options.report, "w") as file:
        json.dump(report, file)


if __name__ == "__main__":
    main()
