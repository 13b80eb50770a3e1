import shutil

import pytest

from ..bed.sshd import Host


@pytest.fixture
def host(request, tmp_path, k8s):
    """Only its account's ~/.kube/config knows where the cluster is."""
    with Host(tmp_path, getattr(request, "param", "rw")) as host:
        (host.home / ".kube").mkdir()
        shutil.copy(k8s.kubeconfig, host.home / ".kube/config")
        yield host
