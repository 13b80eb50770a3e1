"""A wait that ends early, with the cause and the next step."""

import pytest

from ..bed.processes import until
from .site import EXTERNAL, IN_CLUSTER, NFS_SERVER, PROVISIONER


def fails_early(run, *saying, changed=True):
    result = run.fails(*saying, changed=changed)
    assert "wait_timeout" not in result["msg"]


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        (
            {"image": "example.com/p:missing"},
            ["p:missing (ImagePullBackOff)", "not found", "Check image"],
        ),
        ({"image": "example.com/p:unreachable"}, ["ImagePullBackOff", "i/o timeout"]),
        ({"image_pull_policy": "Never"}, ["ErrImageNeverPull", "image_pull_policy"]),
        (
            {"image": "example.com/p:crashing"},
            ["CrashLoopBackOff", "server version", "logs --previous"],
        ),
        ({"external_path": "/typo"}, ["FailedMount", "/typo failed", "showmount -e"]),
        ({"external_server": "192.0.2.99"}, ["Connection timed out", "port 2049"]),
        ({"external_server": "nfs.shop.svc"}, ["Failed to resolve", "use an address"]),
        ({"priority_class": "urgent"}, ["was rejected", "no PriorityClass with name urgent"]),
    ],
    ids=str,
)
def test_a_provisioner_that_cannot_start_is_explained(nfs, args, saying):
    fails_early(nfs.deploying(EXTERNAL, args), f"{nfs.new_namespace}/{PROVISIONER}", *saying)
    assert nfs.classes.names() == []


def test_the_servers_image_failure_names_its_successor(nfs):
    nfs.node.image_faults["0.8"] = "Pulling Schema 1 images have been deprecated and disabled"
    run = nfs.deploying(IN_CLUSTER, server_image="registry.k8s.io/volume-nfs:0.8")
    fails_early(run, NFS_SERVER, "Schema 1", "e2e-test-images/volume/nfs:1.6.0")


def test_an_update_to_a_broken_image_fails_until_it_is_mended(nfs):
    nfs.deploy(EXTERNAL)
    broken = {"image": "example.com/p:missing"}
    fails_early(nfs.deploying(EXTERNAL, broken), "p:missing")
    fails_early(nfs.deploying(EXTERNAL, broken), "p:missing", changed=False)
    diff = nfs.deploy(EXTERNAL, image="example.com/p:2")["diff"]
    assert (diff["before"], list(diff["after"])) == (broken, ["image"])


def test_a_cause_that_heals_within_its_grace_is_no_failure(nfs):
    run = nfs.deploying(EXTERNAL, external_server="192.0.2.99")
    events = nfs.deployed("events")
    until(lambda: "FailedMount" in [event["reason"] for event in events.list()], "a failed mount")
    nfs.node.exports["192.0.2.99"] = [EXTERNAL["external_path"]]
    assert run.succeeds()["changed"]


def test_a_missing_backing_class_is_named_before_anything_is_made(nfs):
    nfs.add_class("gp3")
    nfs.add_class("io2")
    run = nfs.deploying()
    run.fails("lvms-vg-data does not exist (there are gp3 and io2)", "storage_class", "LVMS")
    assert nfs.api.objects("namespaces").get(nfs.new_namespace) is None
    assert "lvms-vg-data does not exist" in nfs.deploy(check=True)["warnings"][0]


def test_a_static_volume_can_back_the_server(nfs):
    nfs.add_volume(
        "disk", "50Gi", storageClassName="manual", csi={"driver": "a", "volumeHandle": "a"}
    )
    assert nfs.deploy(storage_class="manual")["changed"]


def test_a_time_out_names_the_unbound_claim_and_the_unscheduled_pod(nfs):
    nfs.add_class("slow")
    run = nfs.deploying(storage_class="slow", wait_timeout=4)
    unscheduled = "cannot be scheduled: 0/1 nodes are available: pod has unbound"
    run.fails("wait_timeout", "has not made its volume", unscheduled, changed=True)


def test_no_advice_is_shown_while_the_nodes_learn_of_a_new_server(nfs):
    nfs.node.routes_to_services = False
    run = nfs.deploying(IN_CLUSTER)
    for line in run.process.stderr:
        if PROVISIONER in line and "pod " in line and "starting" not in line:
            break
    nfs.node.routes_to_services = True
    assert "is waiting for its volumes" in line
    run.succeeds()
