"""Races `pvc_copy` against a bare `cp -a`, on the real node. It needs root."""

import argparse
import json
import statistics
import sys
import tempfile
import threading
from pathlib import Path

from ..bed.processes import until
from ..bed.real_node.cluster import RealCluster
from ..node.site import NodeSite
from .arena import Arena

MOST_RATIO, ALLOWANCE = 1.3, 15
FILL = """
import os, sys
count, size = map(int, sys.argv[1:])
for number in range(count):
    os.makedirs(folder := f"/data/{number // 1000}", exist_ok=True)
    with open(f"{folder}/{number}", "wb") as file:
        file.write(os.urandom(size))
os.sync()
"""
# The same verification: SHA-256 of every file on both sides, and their metadata. The interpreter's
# SHA-256 is OpenSSL's, which is several times as fast as that of Debian 12's sha256sum.
CHECKSUMS = """
import hashlib, sys
for path in sys.stdin.read().split("\\0")[:-1]:
    with open(path, "rb") as file:
        print(hashlib.file_digest(file, "sha256").hexdigest(), path)
"""
BARE = """
    describe() {
        cd "$1"
        find . -mindepth 1 ! -name lost+found -printf '%p %y %m %U %G %Ts %l\\n' | sort
        find . -type f -print0 | sort -z | python3 -c "$0"
    }
    started=$(date +%s.%N)
    cp -a /source/. /destination
    sync --file-system /destination
    [ "$(describe /source | md5sum)" = "$(describe /destination | md5sum)" ]
    echo "$started $(date +%s.%N)"
"""
TREES = {
    "One file of 1 MB": (1, 10**6),
    "2 GB in 20 files": (20, 10**8),
    "100,000 files of 2 kB": (100_000, 2000),
}


def peak_of_movers(site, is_over):
    """In MB. Only the processes in the node's own namespace are looked at."""
    peak = 0
    while not is_over.wait(0.5):
        for process in site.box.path("/proc").glob("[0-9]*"):
            try:
                if b"--report" in (process / "cmdline").read_bytes():
                    status = (process / "status").read_text()
                    peak = max(peak, int(status.split("VmHWM:")[1].split()[0]))
            except (OSError, IndexError):
                continue
    return peak * 1024 / 1e6


def ours(arena, site):
    """The seconds, and the peak memory of the module and of the mover."""
    args, is_over, peaks = site.folder / "args.json", threading.Event(), []
    args.write_text(json.dumps({"source": {"name": "source"}, "destination": {"name": "copy"}}))
    gauge = threading.Thread(target=lambda: peaks.append(peak_of_movers(site, is_over)))
    gauge.start()
    try:
        printed, sample, peak = arena.command(site, arena.binary("pvc_copy"), args)
    finally:
        is_over.set()
        gauge.join()
    assert json.loads(printed)["changed"]
    return sample.amount / 1000, peak.amount, *peaks


def bare(site):
    """Only the commands are timed, not their pod."""
    site.add_claim("copy", "3Gi", storageClassName="disks")
    mounts = {"/source": "source", "/destination": "copy"}
    started, ended = site.run_pod(["sh", "-ec", BARE, CHECKSUMS], mounts).split()
    return float(ended) - float(started)


def discard_copy(site):
    site.claims.delete("copy")
    until(lambda: len(site.volumes.names()) == 1, "the copy to be erased")


def race(arena, cluster, count, size):
    with NodeSite(cluster, arena.new_folder("site")) as site:
        site.add_disk_class("disks")
        site.add_claim("source", "3Gi", storageClassName="disks")
        site.run_pod(["python3", "-c", FILL, str(count), str(size)], {"/data": "source"})
        rounds = []
        for _ in range(arena.rounds):
            theirs = bare(site)
            discard_copy(site)
            rounds.append([theirs, *ours(arena, site)])
            discard_copy(site)
        return map(statistics.median, zip(*rounds, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tarball", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    options, misses = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder), options.tarball.resolve(), options.rounds)
        print("| Data | `pvc_copy` | `cp -a` | At most | The module's memory | The mover's |")
        print("|---" * 6 + "|")
        with RealCluster(arena.new_folder("cluster")) as cluster:
            for name, tree in TREES.items():
                theirs, seconds, module, mover = race(arena, cluster, *tree)
                most = MOST_RATIO * theirs + ALLOWANCE
                times = " | ".join(f"{it:.1f} s" for it in (seconds, theirs, most))
                of_mover = f"{mover:.0f} MB" if mover else "Too brief to sample"
                print(f"| {name} | {times} | {module:.0f} MB | {of_mover} |", flush=True)
                misses += [name] if seconds > most else []
    if misses:
        sys.exit(f"Missed: {'; '.join(misses)}.")


main()
