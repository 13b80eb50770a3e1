"""The mover's program, on folders."""

import fcntl
import importlib.util
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ..bed.programs import program
from . import trees

MOVER = Path(__file__).parents[2] / "crates/storage/src/transfer/mover/mover.py"


class Folders:
    def __init__(self, folder):
        self.source, self.destination, self.report = (folder / it for it in ("a", "b", "report"))
        self.source.mkdir()
        self.destination.mkdir()
        self.python = sys.executable

    def start(self, action, *flags, **options):
        paths = ["--source", self.source, "--destination", self.destination]
        command = [self.python, MOVER, action, *paths, "--report", self.report, *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    def run(self, action, *flags):
        done = self.start(action, *flags)
        assert done.returncode == 0, done.stderr
        return json.loads(self.report.read_text())

    def refusal(self, action, *flags, **options):
        done = self.start(action, *flags, **options)
        assert done.returncode == 1
        return done.stderr

    def copy_with(self, mover, is_live=False):
        source, destination = mover.Tree(str(self.source)), mover.Tree(str(self.destination))
        return mover.copy(source, destination, may_overwrite=False, is_live=is_live)

    def assert_equal(self):
        assert trees.describe(self.destination) == trees.describe(self.source)


@pytest.fixture
def folders(tmp_path):
    folders = Folders(tmp_path)
    trees.grow(folders.source, has_owners=os.geteuid() == 0)
    return folders


@pytest.fixture
def mover(monkeypatch):
    """A copy of the program in this process, which a test may change."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    # It keeps its lock until its process ends.
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    spec = importlib.util.spec_from_file_location("mover", MOVER)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_everything_is_kept_and_the_source_is_not_touched(folders):
    # The version in the default image.
    folders.python = program("python3.13", "programs")
    changed = {path: path.lstat().st_ctime_ns for path in folders.source.rglob("*")}
    assert folders.run("survey")["is_empty"]
    assert not any(folders.destination.iterdir())
    report = folders.run("copy")
    folders.assert_equal()
    assert changed == {path: path.lstat().st_ctime_ns for path in changed}
    assert (report["files"], report["is_equal"]) == (len(changed), False)
    assert 2 * trees.MEBIBYTE < report["bytes"] < 3 * trees.MEBIBYTE
    assert folders.run("survey")["is_equal"]
    assert folders.run("copy")["is_equal"]


def keeping_times(damage):
    def quietly(root):
        before = {path: path.lstat() for path in root.rglob("*")}
        damage(root)
        for path, status in before.items():
            if os.path.lexists(path):
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns), follow_symlinks=False)

    return quietly


def write_at(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"!")


def replace(path, make):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    make(path)


DAMAGES = {
    "one byte": lambda root: write_at(root / "same rows", trees.MEBIBYTE),
    "a byte in a hole": lambda root: write_at(root / "sparse", 900 * trees.MEBIBYTE),
    "mode": lambda root: (root / "tool").chmod(0o750),
    "attribute": lambda root: os.setxattr(root / "tool", "user.a", b"other"),
    "extra attribute": lambda root: os.setxattr(root / "empty", "user.c", b""),
    "extra file": lambda root: (root / "empty/extra").touch(),
    "missing file": lambda root: (root / "-rf").unlink(),
    "target": lambda root: replace(root / "relative", lambda it: it.symlink_to("tool")),
    "split link": lambda root: shutil.copy2(root / "same rows", root / "x").rename(
        root / "same rows"
    ),
    "joined files": lambda root: replace(root / "a b", lambda it: os.link(root / "-rf", it)),
    "folder for file": lambda root: replace(root / "tool", Path.mkdir),
    "link for folder": lambda root: replace(root / "empty", lambda it: it.symlink_to(root.parent)),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_is_found_even_with_the_times_kept_and_overwrite_repairs_it(folders, damage):
    folders.run("copy")
    keeping_times(DAMAGES[damage])(folders.destination)
    assert not folders.run("survey", "--overwrite").get("is_equal")
    assert not folders.run("copy", "--overwrite")["is_equal"]
    folders.assert_equal()


@pytest.mark.parametrize("seed", range(5))
def test_overwrite_makes_any_two_trees_equal(tmp_path, seed):
    folders, chance = Folders(tmp_path), random.Random(seed)

    def scatter(folder, files, depth):
        for name in chance.sample("abcde", 4):
            path, kind = folder / name, chance.choice(["file", "file", "hard", "soft", "folder"])
            if kind == "folder" and depth:
                path.mkdir()
                scatter(path, files, depth - 1)
            elif kind == "hard" and files:
                os.link(chance.choice(files), path)
            elif kind == "soft":
                path.symlink_to(chance.choice("abc"))
            else:
                path.write_text(chance.choice("xy"))
                os.utime(path, (0, 0))
                files.append(path)

    for root in (folders.source, folders.destination):
        scatter(root, [], depth=3)
    folders.run("copy", "--overwrite")
    folders.assert_equal()


def test_other_files_are_kept_without_overwrite(folders):
    (folders.destination / "lost+found").mkdir()
    assert folders.run("survey")["foreign_file"] is None
    (folders.destination / "a b").write_text("theirs")
    assert folders.run("survey")["foreign_file"] == "'/a b'"
    assert "holds other files, such as '/a b'" in folders.refusal("copy")
    assert sorted(it.name for it in folders.destination.iterdir()) == ["a b", "lost+found"]


def test_an_unfinished_copy_is_continued_unless_someone_has_written_since(folders):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (trees.MEBIBYTE,) * 2)

    for name in "0123456789":
        (folders.source / name).write_text("before")
    assert "File too large" in folders.refusal("copy", preexec_fn=little_room)
    for name in "0123456789":
        (folders.source / name).write_text("after")
    assert folders.run("survey")["foreign_file"] is None
    (folders.destination / "theirs").touch()
    assert "'/theirs'" in folders.refusal("copy")
    (folders.destination / "theirs").unlink()
    folders.run("copy")
    folders.assert_equal()


def test_volumes_that_overlap_are_refused(folders):
    whole, before = folders.source, trees.describe(folders.source)
    for pair in [(whole, whole), (whole, whole / "a"), (whole / "a", whole)]:
        folders.source, folders.destination = pair
        assert "directory" in folders.refusal("copy", "--overwrite")
    assert trees.describe(whole) == before


def come_and_go(root):
    (root / "journal").touch()
    (root / "journal").unlink()


WRITES = {
    "edit": lambda root: write_at(root / "same rows", 0),
    "add": lambda root: (root / "empty/new").touch(),
    "remove": lambda root: (root / "-rf").unlink(),
    "rename": lambda root: (root / "a").rename(root / "z"),
    "come and go": come_and_go,
}


@pytest.mark.parametrize("is_live", [False, True])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_to_the_source_fails_the_copy_or_is_reported(folders, mover, write, is_live):
    def write_in_place_of_the_first_flush(_):
        mover.flush = lambda _: None
        # A file's times come from a clock that ticks every few milliseconds.
        time.sleep(0.02)
        WRITES[write](folders.source)

    mover.flush, tree = write_in_place_of_the_first_flush, trees.describe(folders.source)
    if is_live:
        assert folders.copy_with(mover, is_live)["source_has_changed"]
    else:
        with pytest.raises(mover.Refusal, match="Something wrote to the source"):
            folders.copy_with(mover)
        (folders.destination / ".slipway-partial").rmdir()
    assert trees.describe(folders.destination) == tree


def test_a_live_source_that_stays_as_it_is_is_not_reported(folders):
    assert not folders.run("copy", "--live")["source_has_changed"]


# As Linux 6.1 shows a file of mode 640 over NFSv4, without and with reading for user 1234.
OWNER = "00000000 00000000 00160187 00000006 4f574e45 52400000"
READER = "00000000 00000000 00120081 00000004 31323334"
GROUP = "00000000 00000000 00120081 00000006 47524f55 50400000"
EVERYONE = "00000000 00000000 00120080 00000009 45564552 594f4e45 40000000"
PLAIN_ACL = bytes.fromhex(f"00000003 {OWNER} {GROUP} {EVERYONE}")
NAMED_ACL = bytes.fromhex(f"00000004 {OWNER} {READER} {GROUP} {EVERYONE}")
# The same entry in a directory's default ACL.
HEIR = "00000000 0000000b 00120081 00000004 31323334"
DEFAULT_ACL = bytes.fromhex(f"00000004 {OWNER} {GROUP} {EVERYONE} {HEIR}")


@pytest.mark.parametrize(
    ("of_source", "of_destination", "expected"),
    [
        pytest.param(NAMED_ACL, PLAIN_ACL, NAMED_ACL, id="copied"),
        pytest.param(PLAIN_ACL, NAMED_ACL, PLAIN_ACL, id="an inherited one is replaced"),
        pytest.param(DEFAULT_ACL, PLAIN_ACL, DEFAULT_ACL, id="a default is copied"),
        pytest.param(PLAIN_ACL, DEFAULT_ACL, DEFAULT_ACL, id="the share's default stays"),
        pytest.param(None, NAMED_ACL, NAMED_ACL, id="from a disk"),
    ],
)
def test_an_nfs_acl_is_kept_between_shares(folders, mover, of_source, of_destination, expected):
    # Any file system stores it under this name.
    mover.NFS_ACL = "user.nfs4_acl"
    (folders.destination / "empty").mkdir()
    os.setxattr(folders.destination / "empty", mover.NFS_ACL, of_destination)
    if of_source:
        os.setxattr(folders.source / "empty", mover.NFS_ACL, of_source)
    folders.copy_with(mover)
    assert os.getxattr(folders.destination / "empty", mover.NFS_ACL) == expected


def test_a_disk_takes_a_shares_files_unless_an_acl_names_someone(folders, mover):
    acls, stored = {"/tool": NAMED_ACL}, mover.Tree.attributes

    def attributes(tree, path):
        shown = {"system.nfs4_acl": acls.get(path, PLAIN_ACL)}
        return stored(tree, path) | (shown if tree.root == str(folders.source) else {})

    mover.Tree.attributes = attributes
    with pytest.raises(mover.Refusal, match=r"store the attribute 'system\.nfs4_acl' of '/tool'"):
        folders.copy_with(mover)
    acls.clear()
    folders.copy_with(mover)
    folders.assert_equal()


def test_an_unfinished_backup_is_not_restored_over_the_original(folders):
    (folders.destination / ".slipway-partial").mkdir()
    before = trees.describe(folders.source)
    folders.source, folders.destination = folders.destination, folders.source
    assert "unfinished copy" in folders.refusal("copy", "--overwrite")
    assert trees.describe(folders.destination) == before
