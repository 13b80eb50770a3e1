"""What `ocp_install` works out for a new cluster, without Ansible or a bastion."""

import json
import platform

import pytest
import yaml

from ..bed.processes import clean_environment
from ..binaries import Run

PLAN = "ocp_install_plan"
SECRET = {"auths": {"quay.example.com": {"auth": "c2VjcmV0"}}}
NODES = [{"name": "Bootstrap", "role": "Bootstrap", "ip": "10.9.0.20"}]
CLUSTER = {"id": "shop", "domain": "example.com", "cidr": "10.9.0.0/24", "nodes": NODES}


def planned(home, image=None, pull_secret=SECRET, **variables):
    cluster = CLUSTER | {"rhcos_image": image}
    new_cluster = {"pull_secret": pull_secret, "pull_secret_file": "/data/pull-secret.txt"}
    return Run(
        PLAN, {"cluster": cluster, "new_cluster": new_cluster} | variables, clean_environment(home)
    )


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


def test_the_version_never_floats_or_is_older_than_the_image(tmp_path):
    planned(tmp_path, "coreos").fails("Give ocp_install_version")
    planned(tmp_path, "rhcos-4.20", version="4.19").fails("too new for OpenShift 4.19")
    result = planned(tmp_path, openshift_install_tarball="file:///installer.tar.gz").succeeds()
    assert result["installer"]["url"] == "file:///installer.tar.gz"


@pytest.mark.parametrize(
    "secret", [SECRET, json.dumps(SECRET), str(SECRET), f"\ufeff{json.dumps(SECRET, indent=1)}\r\n"]
)
def test_a_pull_secret_is_read_as_people_save_it(tmp_path, secret):
    config = {"networking": {"machineNetwork": []}, "fips": True}
    given = planned(tmp_path, "rhcos-4.20", secret, config=config).succeeds()["input"]
    written = yaml.safe_load(given["install_config"])
    assert json.loads(written["pullSecret"]) == SECRET
    networking = written["networking"]
    assert (networking["machineNetwork"], networking["networkType"]) == ([], "OVNKubernetes")
    assert written["fips"] is True


def test_a_pull_secret_that_is_missing_or_damaged_is_named_and_not_quoted(tmp_path):
    planned(tmp_path, "rhcos-4.20", None).fails("There is no /data/pull-secret.txt")
    result = planned(tmp_path, "rhcos-4.20", json.dumps(SECRET)[:-3]).fails("has no auths")
    assert "c2VjcmV0" not in json.dumps(result)


def test_a_version_that_yaml_has_made_a_number_is_refused_with_all_other_faults(tmp_path):
    run = planned(tmp_path, version=4.20, openshift_client_sha256="12ab")
    run.fails("ocp_install_version is 4.2.", "in quotes", "which is no SHA-256 checksum")
