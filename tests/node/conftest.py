import contextlib

import pytest

from ..bed.real_node.cluster import RealCluster
from . import traces
from .site import NodeSite


class SharedCluster(contextlib.ExitStack):
    """Starts when it is first needed, and again if a test has closed it."""

    def __init__(self, new_folder):
        super().__init__()
        self.new_folder, self.cluster = new_folder, None

    def get(self):
        if not self.cluster:
            self.machine_before = traces.of_the_machine()
            self.cluster = self.enter_context(RealCluster(self.new_folder("real-cluster")))
            self.callback(setattr, self, "cluster", None)
        return self.cluster


def pytest_collection_modifyitems(items):
    # The test that ends the node goes last, so that no other has to start it again.
    items.sort(key=lambda item: item.path.name == "test_seal.py")


@pytest.fixture(scope="package")
def shared_cluster(tmp_path_factory):
    with SharedCluster(tmp_path_factory.mktemp) as shared:
        yield shared


@pytest.fixture
def real_cluster(shared_cluster):
    return shared_cluster.get()


@pytest.fixture
def node(real_cluster, tmp_path):
    with NodeSite(real_cluster, tmp_path) as site:
        yield site
