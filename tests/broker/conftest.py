import pytest

from ..bed.play import Play
from .distant import DistantCluster


@pytest.fixture
def play():
    with Play() as play:
        yield play


@pytest.fixture
def distant(k8s):
    with DistantCluster(k8s) as setup:
        yield setup
