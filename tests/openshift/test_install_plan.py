"""Which version `ocp_install` chooses for a new cluster, without Ansible or a bastion."""

import platform

import pytest

from ..bed.processes import clean_environment
from ..binaries import Run

PLAN = "ocp_install_plan"
NODES = [{"name": "Bootstrap", "role": "Bootstrap", "ip": "10.9.0.20"}]
CLUSTER = {"id": "shop", "domain": "example.com", "cidr": "10.9.0.0/24", "nodes": NODES}


def planned(home, image=None, **variables):
    cluster = CLUSTER | {"rhcos_image": image}
    return Run(PLAN, {"cluster": cluster} | variables, clean_environment(home))


@pytest.mark.parametrize(
    ("image", "version", "folder"),
    [
        ("rhcos-4.19", None, "stable-4.19"),
        ("rhcos-4.19", "4.20", "stable-4.20"),
        ("rhcos-9-6-20250523", "v4.20.3", "4.20.3"),
    ],
)
def test_the_installer_is_of_the_version_or_else_of_the_image(tmp_path, image, version, folder):
    result = planned(tmp_path, image, version=version).succeeds()
    path = f"/{platform.machine()}/clients/ocp/{folder}/openshift-install-linux.tar.gz"
    assert result["installer"]["url"].endswith(path)
    assert result["obstacles"] == []


def test_the_version_never_floats_or_is_older_than_the_image(tmp_path):
    (obstacle,) = planned(tmp_path, "coreos").succeeds()["obstacles"]
    assert "Give ocp_install_version" in obstacle
    (obstacle,) = planned(tmp_path, "rhcos-4.20", version="4.19").succeeds()["obstacles"]
    assert "too new for OpenShift 4.19" in obstacle
    result = planned(tmp_path, openshift_install_tarball="file:///installer.tar.gz").succeeds()
    assert (result["installer"]["url"], result["obstacles"]) == ("file:///installer.tar.gz", [])


def test_a_version_that_yaml_has_made_a_number_is_refused_with_all_other_faults(tmp_path):
    run = planned(tmp_path, version=4.20, openshift_client_sha256="12ab")
    run.fails("ocp_install_version is 4.2.", "in quotes", "which is no SHA-256 checksum")
