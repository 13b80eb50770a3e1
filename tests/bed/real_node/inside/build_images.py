"""Builds the node's images from the Debian root that it runs in: build_images.py ARCHIVE"""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
BASE_PACKAGES = ["coreutils", "dash", "diffutils", "findutils", "grep", "python3-minimal", "sed"]
BASE_FILES = ["/bin", "/lib", "/etc/passwd", "/etc/group", "/usr/lib/locale/C.utf8"]
PYTHON = ["/usr/bin/python3.11", "/usr/lib/python3.11"]
GANESHA = ["/usr/bin/ganesha.nfsd", "/etc/netconfig", "/etc/mtab", HERE / "serve_nfs.sh"]
# Loaded at run time, so ldd does not name them.
GANESHA_LIBRARIES = ["*/ganesha/libfsalvfs.so", "*/libgcc_s.so.1"]


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def with_links(path):
    """The path, and each symbolic link on the way to the file that it names."""
    for step in [*reversed(path.parents), path]:
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from with_links(link.parent / link.readlink())
    if path.exists():
        yield path.resolve()


def layer(paths):
    """These files and folders, with the libraries that they need."""
    paths = [Path(it) for it in paths]
    paths += [it for top in paths if not top.is_symlink() for it in top.rglob("*")]
    programs = [it for it in paths if it.parent.name == "bin" or ".so" in it.suffixes]
    paths += map(Path, re.findall(r"(/\S+) \(0x", output("ldd", *programs)))
    files = {it for path in paths for it in with_links(path) if it.parts[1] != "proc"}
    files |= {folder for it in files for folder in it.parents[:-1]} | {Path("/tmp")}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in sorted(files):
            archive.add(path, recursive=False)
    return packed.getvalue()


def images():
    """Yields each one's tags, layers and settings."""
    listed = output("dpkg", "--listfiles", *BASE_PACKAGES).splitlines()
    base = layer([*BASE_FILES, *PYTHON, *(it for it in listed if "/bin/" in it)])
    libraries = [it for pattern in GANESHA_LIBRARIES for it in Path("/usr/lib").glob(pattern)]
    yield ["localhost/pause:1"], [base], {"Entrypoint": ["sleep", "infinity"]}
    yield (
        ["localhost/app:1", "docker.io/library/python:3.13.7-slim-bookworm"],
        [base],
        {"Cmd": ["python3"]},
    )
    yield (
        ["registry.k8s.io/e2e-test-images/volume/nfs:1.6.0"],
        [base, layer([*GANESHA, *libraries])],
        {"Entrypoint": ["sh", str(HERE / "serve_nfs.sh")]},
    )
    yield (
        ["registry.k8s.io/sig-storage/nfs-subdir-external-provisioner:v4.0.2"],
        [base, layer([HERE / "provision_directories.py"])],
        {"Entrypoint": ["python3", str(HERE / "provision_directories.py")]},
    )


def write_archive(path):
    """In the format of `docker save`."""
    blobs, manifest = {}, []
    architecture = output("dpkg", "--print-architecture").strip()

    def store(content):
        digest = hashlib.sha256(content).hexdigest()
        blobs[digest] = content
        return digest

    for tags, layers, settings in images():
        digests = [store(it) for it in layers]
        config = {
            "os": "linux",
            "architecture": architecture,
            "config": settings | {"Env": ["PATH=/usr/local/bin:/usr/bin:/bin"]},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{it}" for it in digests]},
        }
        stored = store(json.dumps(config).encode())
        manifest.append({"RepoTags": tags, "Layers": digests, "Config": stored})
    with tarfile.open(path, "w") as archive:
        for name, content in (blobs | {"manifest.json": json.dumps(manifest).encode()}).items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    write_archive(sys.argv[1])
