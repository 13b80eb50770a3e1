"""The role. Its check mode and second run are in the conformance test."""

import pytest

from ..playbooks import role_play
from .site import NFS

VOLUMES = {"disk": {"size": "2Gi", "nfs": NFS}}


def run_role(ansible, k8s, *flags, **variables):
    variables = {"namespace": k8s.namespace, "volumes": VOLUMES, **variables}
    playbook = role_play(k8s.folder, "static_volumes", variables)
    return ansible.play(playbook, *flags, **k8s.connection)


def test_the_example_binds_all_four_kinds_of_claim(each_ansible, k8s):
    process = each_ansible.play("slipway.infra.examples.static_volumes", **k8s.connection)
    assert process.returncode == 0, process.stdout

    def row(claim):
        spec = claim["spec"]
        assert claim["status"]["phase"] == "Bound"
        tier, size = spec["selector"]["matchLabels"], spec["resources"]["requests"]["storage"]
        return spec["storageClassName"], tier["storage-tier"], *spec["accessModes"], size

    claims = k8s.api.objects("persistentvolumeclaims", "hpcc").list()
    smb_class = "hpcc-premium-zrs-file-share-sc"
    assert {claim["metadata"]["name"]: row(claim) for claim in claims} == {
        "pvc-azurefiles-dali": ("azurefile-csi-premium", "azurefiles", "ReadWriteMany", "100Gi"),
        "pvc-azurefiles-sasha": (smb_class, "azurefiles", "ReadWriteMany", "200Gi"),
        "pvc-blob-data": ("blobnfs", "blobnfs", "ReadWriteMany", "5Ti"),
        "hpcc-pvc-spill": ("spill", "spill", "ReadWriteOnce", "300G"),
        "pvc-remote-archive": ("blobnfs", "blobnfs", "ReadOnlyMany", "1T"),
    }


def test_a_claim_that_asks_for_less_than_its_volume_is_adopted(ansible, k8s):
    k8s.add_volume("disk", "2Gi")
    k8s.add_claim("disk", "1Gi", volumeName="disk")
    k8s.await_phase(k8s.claims, "disk", "Bound")
    process = run_role(ansible, k8s)
    assert process.returncode == 0, process.stdout
    assert "changed=0" in process.stdout


def test_absent_removes_claims_then_volumes_and_keeps_the_namespace(ansible, k8s):
    k8s.add_bound_claim("disk", "2Gi")
    predicted = run_role(ansible, k8s, "--check", state="absent")
    assert predicted.returncode == 0, predicted.stdout
    assert "changed=1" in predicted.stdout

    assert "changed=1" in run_role(ansible, k8s, state="absent").stdout
    assert (k8s.claims.names(), k8s.volumes.names()) == ([], [])
    assert k8s.api.objects("namespaces").get(k8s.namespace)["status"]["phase"] == "Active"


def test_the_role_takes_connection_variables(ansible, k8s):
    process = run_role(ansible, k8s, context="elsewhere")
    assert "no context elsewhere" in process.stdout


def test_absent_leaves_a_claim_that_is_bound_to_another_volume(ansible, k8s):
    k8s.add_volume("theirs")
    k8s.add_claim("disk", volumeName="theirs")
    process = run_role(ansible, k8s, state="absent")
    assert process.returncode == 0, process.stdout
    assert "stays: its volume is not that of entry disk" in process.results[-1]["warnings"][0]
    assert k8s.claims.names() == ["disk"]


def test_check_mode_names_a_volume_that_another_claim_has(ansible, k8s):
    k8s.add_volume("disk")
    k8s.add_claim("other", volumeName="disk")
    k8s.add_claim("disk", storageClassName="none")
    k8s.await_phase(k8s.volumes, "disk", "Bound")
    assert (
        f"claim {k8s.namespace}/other" in run_role(ansible, k8s, "--check", state="absent").stdout
    )


def test_check_mode_fits_a_claim_to_the_volume_as_it_would_be(ansible, k8s):
    k8s.add_volume("disk", "1Gi")
    for flags in (["--check"], []):
        process = run_role(ansible, k8s, *flags)
        assert process.returncode == 0, process.stdout


def test_entries_as_people_write_them(each_ansible, k8s):
    k8s.add_bound_claim("retired")
    volumes = {
        "a": {"claim": "uploads", "storage_class": "mine"},
        "b": {"claim": {"namespace": "", "name": None}},
        "retired": {"state": "Absent"},
    }
    defaults = {"size": "1Gi", "nfs": NFS, "storage_class_name": "usual"}
    process = run_role(each_ansible, k8s, volumes=volumes, defaults=defaults)
    assert process.returncode == 0, process.stdout
    classes = {c["metadata"]["name"]: c["spec"]["storageClassName"] for c in k8s.claims.list()}
    assert classes == {"uploads": "mine", "b": "usual"}
    assert k8s.volumes.names() == ["a", "b"]


@pytest.mark.parametrize(
    ("claim", "saying"),
    [({"sise": "1Gi"}, "sise"), ({"size": "1GB"}, "1Gi"), ({"size": "5Gi"}, "volume has 2Gi")],
    ids=str,
)
def test_a_bad_claim_fails_before_its_volume_is_made(ansible, k8s, claim, saying):
    process = run_role(ansible, k8s, volumes={"disk": VOLUMES["disk"] | {"claim": claim}})
    assert (process.returncode, k8s.volumes.names()) == (2, [])
    assert "static_volumes_volumes.disk" in process.stdout
    assert saying in process.stdout


def test_a_claim_moves_to_a_new_volume(ansible, k8s):
    k8s.add_bound_claim("data")
    volumes = {"data": {"state": "absent"}, "disk": VOLUMES["disk"] | {"claim": "data"}}
    for flags, changed in ((["--check"], 1), ([], 1), (["--check"], 0), ([], 0)):
        process = run_role(ansible, k8s, *flags, volumes=volumes)
        assert process.returncode == 0, process.stdout
        assert f"changed={changed}" in process.stdout
    assert k8s.volumes.names() == [k8s.claims.get("data")["spec"]["volumeName"]] == ["disk"]
