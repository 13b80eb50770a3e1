import pytest

from scripts.pack import pack

from .bed.ansible import Ansible
from .bed.cluster import Cluster
from .bed.openstack.cloud import Cloud
from .bed.programs import TOOLS
from .binaries import built
from .kubernetes.site import Site
from .magnum.project import Project
from .nfs.site import NfsSite


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def k8s(cluster, tmp_path):
    site = Site(cluster, tmp_path)
    yield site
    site.clear()


@pytest.fixture
def nfs(cluster, tmp_path):
    """As `k8s`, with a simulated node."""
    site = NfsSite(cluster, tmp_path)
    with site.node:
        yield site
    site.clear()


@pytest.fixture(scope="session")
def cloud(tmp_path_factory):
    with Cloud(tmp_path_factory.mktemp("cloud")) as cloud:
        yield cloud


@pytest.fixture
def magnum(cloud, tmp_path):
    yield Project(cloud, tmp_path)
    cloud.reset()


@pytest.fixture(scope="session")
def tarball(tmp_path_factory):
    return pack(built("slipway"), tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="session")
def ansible(tmp_path_factory, tarball):
    return Ansible(tmp_path_factory.mktemp("home"), tarball)


@pytest.fixture(scope="session", params=["venv", "oldest-ansible"])
def each_ansible(request, tmp_path_factory, tarball):
    """One from each side of 2.19, which rebuilt templating."""
    return Ansible(tmp_path_factory.mktemp("home"), tarball, TOOLS / request.param / "bin")
