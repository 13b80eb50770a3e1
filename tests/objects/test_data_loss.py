"""A write that takes a claim's data with it warns first, also in check mode."""

import pytest

from ..bed.interceptor import Interceptor
from ..kubernetes.site import DRIVER
from .manifests import claim, config_map, crd, manifest, namespace, widget, workload


def add_claim(objects, name, policy="Delete", owner=None):
    disk = {"driver": DRIVER, "volumeHandle": name}
    objects.add_bound_claim(name, csi=disk, persistentVolumeReclaimPolicy=policy)
    if owner:
        reference = {it: owner[it] for it in ("apiVersion", "kind")}
        reference |= {it: owner["metadata"][it] for it in ("name", "uid")}
        objects.claims.patch(name, metadata={"ownerReferences": [reference]})


def warnings(objects, *definitions, **args):
    return " ".join(
        objects.apply(*definitions, check=True, **{"state": "absent"} | args).get("warnings", [])
    )


def test_a_claim_its_volume_and_its_namespace_warn_unless_the_volume_is_retained(objects):
    add_claim(objects, "erased")
    add_claim(objects, "kept", "Retain")
    lost = (
        f"erases the data of claim {objects.namespace}/erased: the reclaim policy of volume erased"
    )
    assert lost in warnings(objects, claim("erased"))
    assert lost in warnings(objects, namespace(objects.namespace))
    assert lost in " ".join(
        objects.run(
            "k8s",
            check=True,
            kind="pvc",
            namespace=objects.namespace,
            state="absent",
            delete_all=True,
        )["warnings"]
    )
    assert "erases its data" in warnings(objects, manifest("v1", "PersistentVolume", "erased"))
    assert warnings(objects, claim("kept"), manifest("v1", "PersistentVolume", "kept")) == ""


def test_the_warning_is_printed_before_the_deletion_is_sent(objects):
    add_claim(objects, "erased")

    def treat(exchange):
        return exchange.hang() if exchange.seen.is_write else exchange.forward()

    with Interceptor(objects.authority, treat) as proxy:
        run = objects.applying(
            claim("erased"), state="absent", environment=objects.connection | proxy.variables
        )
        assert "erases the data" in run.process.stderr.readline()
        run.process.kill()
        run.result(may_be_killed=True)
    assert "erases the data" in objects.apply(claim("erased"), state="absent")["warnings"][0]


def test_an_owner_of_a_claim_and_the_owners_kind_warn(objects):
    objects.serve_widgets()
    database = objects.apply(widget(objects.group, "db"))["result"]
    reference = {
        "apiVersion": database["apiVersion"],
        "kind": "Widget",
        "name": "db",
        "uid": database["metadata"]["uid"],
    }
    members = workload("StatefulSet", "db", replicas=0, metadata={"ownerReferences": [reference]})
    add_claim(objects, "data", owner=objects.apply(members)["result"])
    for doomed in (members, widget(objects.group, "db"), crd(objects.group)):
        assert f"erases the data of claim {objects.namespace}/data" in warnings(objects, doomed)
    assert warnings(objects, members, delete_options={"propagationPolicy": "Orphan"}) == ""
    objects.apply(config_map("a"))
    assert warnings(objects, config_map("a")) == ""


def test_scaling_down_warns_of_the_claims_that_go_with_the_pods(objects):
    for name in ("data-db-0", "data-db-1"):
        add_claim(objects, name)
    spec = {
        "volumeClaimTemplates": [claim("data")],
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"},
    }
    objects.apply(workload("StatefulSet", "db", replicas=2, **spec))
    task = {"kind": "StatefulSet", "name": "db", "namespace": objects.namespace, "check": True}
    (warning,) = objects.run("k8s_scale", replicas=1, **task)["warnings"]
    assert f"erases the data of claim {objects.namespace}/data-db-1:" in warning
    assert warning == warnings(
        objects, workload("StatefulSet", "db", replicas=1, **spec), state="present"
    )
    assert "warnings" not in objects.run("k8s_scale", replicas=3, **task)


def test_a_released_volume_warns_when_it_is_no_longer_retained(objects):
    objects.add_released_volume("old")
    volume = manifest(
        "v1", "PersistentVolume", "old", spec={"persistentVolumeReclaimPolicy": "Delete"}
    )
    assert "erases its data: it is Released" in warnings(objects, volume, state="present")


def test_an_account_that_may_not_read_volumes_is_warned_that_data_may_go(objects):
    add_claim(objects, "data")
    tenant = objects.grant(("persistentvolumeclaims", ["get", "delete"]))
    assert "may erase the data" in warnings(objects, claim("data"), kubeconfig=tenant)


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"delete_all": True, "name": ""}, None),
        ({"delete_all": True, "definition": ""}, None),
        ({"delete_all": True, "definition": []}, None),
        ({"delete_all": True, "src": ""}, None),
        ({"delete_all": True, "template": ""}, None),
        ({}, None),
        ({"delete_all": True, "namespace": None}, "set namespace too"),
        ({"delete_all": True, "label_selectors": [""]}, "not a valid selector"),
        ({"delete_all": True, "label_selectors": ""}, "not a valid selector"),
        ({"label_selectors": ["!a"], "namespace": ""}, "namespace: it is empty"),
        (
            {"label_selectors": ["!a"], "definition": {"metadata": {"name": ""}}},
            "name: it is empty",
        ),
    ],
)
def test_an_empty_variable_never_widens_a_deletion(objects, args, saying):
    objects.apply(config_map("a"))
    task = {"kind": "ConfigMap", "namespace": objects.namespace, "state": "absent"} | args
    if saying:
        objects.refuses("k8s", saying, **task)
    else:
        assert not objects.start("k8s", **task).result()["changed"]
    assert objects.config_maps.get("a")
