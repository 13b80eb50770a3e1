import fcntl
import functools
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from scripts.pack import pack

from . import scheduling
from .bed.ansible import Ansible
from .bed.cluster import Cluster
from .bed.openstack.cloud import Cloud
from .bed.programs import TOOLS
from .binaries import built
from .data.site import DataSite
from .gke.site import GoogleSite
from .kubernetes.site import Site
from .magnum.project import Project
from .nfs.site import NfsSite
from .objects.site import ObjectsSite
from .openshift.site import OpenShift
from .powervs.site import Workspace
from .snapshots.site import SnapshotSite

# Each kind of site, and the fixture of the server that such sites share, if they do.
SITES = {
    "k8s": (Site, "cluster"),
    "data": (DataSite, "cluster"),
    "nfs": (NfsSite, "cluster"),
    "snapshots": (SnapshotSite, "cluster"),
    "objects": (ObjectsSite, "cluster"),
    "openshift": (OpenShift, "cluster"),
    "magnum": (Project, "cloud"),
    "gke": (GoogleSite,),
    "powervs": (Workspace,),
}


def pytest_addoption(parser):
    parser.addoption(
        "--all-faults", action="store_true", help="every fault, and every race in full"
    )
    parser.addoption("--model-steps", type=int, default=200, help="the model test's steps in all")
    parser.addoption("--gke-recordings", type=Path, help="a folder of the real GKE's traffic")


def pytest_ignore_collect(collection_path, config):
    if collection_path.name == "test_recordings.py" and not config.getoption("gke_recordings"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=scheduling.is_longest, reverse=True)
    for item in items:
        scheduling.mark(item, SITES)


def pytest_terminal_summary(terminalreporter):
    properties = [dict(it.user_properties) for it in terminalreporter.stats.get("passed", [])]
    if endings := Counter(ending for it in properties for ending in it.get("endings", [])):
        terminalreporter.line(f"Runs with a fault: {endings.total()}, {dict(endings)}")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def cloud(tmp_path_factory):
    with Cloud(tmp_path_factory.mktemp("cloud")) as cloud:
        yield cloud


@pytest.fixture
def new_site(request, tmp_path_factory):
    def make(name):
        kind, *servers = SITES[name]
        return kind(*map(request.getfixturevalue, servers), tmp_path_factory.mktemp(name))

    return make


@pytest.fixture
def k8s(new_site):
    with new_site("k8s") as site:
        yield site


@pytest.fixture
def nfs(new_site):
    """As `k8s`, with a simulated node."""
    with new_site("nfs") as site:
        yield site


@pytest.fixture
def data(new_site):
    """As `k8s`, with a simulated node whose volumes hold files."""
    with new_site("data") as site:
        yield site


@pytest.fixture
def snapshots(new_site):
    """As `k8s`, with the snapshot kinds and a stand-in for their controller."""
    with new_site("snapshots") as site:
        yield site


@pytest.fixture
def objects(new_site):
    with new_site("objects") as site:
        yield site


@pytest.fixture
def openshift(new_site):
    with new_site("openshift") as site:
        yield site


@pytest.fixture
def magnum(new_site):
    with new_site("magnum") as site:
        yield site


@pytest.fixture
def gke(new_site):
    with new_site("gke") as site:
        yield site


@pytest.fixture
def powervs(new_site):
    with new_site("powervs") as site:
        yield site


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Returns a folder that `fill` has filled, in whichever worker first asked for it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, fill):
        with (root / f"{name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (root / name).exists():
                draft = tmp_path_factory.mktemp(name)
                fill(draft)
                draft.rename(root / name)
        return root / name

    return folder


@pytest.fixture(scope="session")
def tarball(made_once):
    """Without the debug build's symbols, which take most of the time to pack and to install."""

    def fill(folder):
        stripped = folder.joinpath(*built("slipway").parts[-3:])
        stripped.parent.mkdir(parents=True)
        subprocess.run(["strip", "-o", stripped, built("slipway")], check=True)
        pack([stripped], folder)

    return next(made_once("dist", fill).glob("*.tar.gz"))


@pytest.fixture(scope="session")
def unpacked(made_once, tarball):
    """What ansible-galaxy installs. It is slow, since it unpacks the binary again for each link."""

    def fill(folder):
        subprocess.run(["tar", "--extract", "--file", tarball], cwd=folder, check=True)

    return made_once("unpacked", fill)


@pytest.fixture(scope="session")
def ansible_in(unpacked):
    """Ansible in a given home."""

    def provide(home, tools="bed"):
        ansible = Ansible(home, TOOLS / tools / "bin").install_copy_of(unpacked)
        ansible.environment["PYTHONPATH"] = str(Path(__file__).parent / "bed/start_up")
        return ansible

    return provide


@pytest.fixture(scope="session")
def ansible(ansible_from):
    return ansible_from("bed")


@pytest.fixture(scope="session")
def ansible_from(tmp_path_factory, ansible_in):
    """One home for each version."""
    return functools.cache(lambda tools: ansible_in(tmp_path_factory.mktemp("home"), tools))


@pytest.fixture(scope="session", params=["oldest-ansible", "newest-ansible"])
def each_ansible(request, ansible_from):
    """They are on either side of 2.19, which rebuilt templating. `ansible` is 2.19 itself."""
    return ansible_from(request.param)
