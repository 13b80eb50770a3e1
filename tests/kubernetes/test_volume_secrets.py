"""Of a CSI volume's secrets, the server lets only the controller's for expansion be added later."""

import pytest

from .site import DRIVER

DISK = {"driver": DRIVER, "volume_handle": "disk"}
STORED = {"driver": DRIVER, "volumeHandle": "disk"}
SECRET = {"name": "account", "namespace": "shop"}
EXPANDABLE = DISK | {"controller_expand_secret_ref": SECRET}


def test_the_secret_for_expansion_is_added_to_a_bound_volume(k8s):
    k8s.add_bound_claim("disk", csi=STORED)
    uid = k8s.volumes.get("disk")["metadata"]["uid"]
    assert k8s.run("persistent_volume", name="disk", csi=EXPANDABLE, check=True)["changed"]
    assert k8s.volumes.get("disk")["spec"]["csi"] == STORED

    assert k8s.run("persistent_volume", name="disk", csi=EXPANDABLE)["changed"]
    volume = k8s.volumes.get("disk")
    assert volume["spec"]["csi"] == STORED | {"controllerExpandSecretRef": SECRET}
    assert volume["metadata"]["uid"] == uid
    assert not k8s.run("persistent_volume", name="disk", csi=EXPANDABLE)["changed"]


def test_the_secret_for_expansion_cannot_be_changed(k8s):
    other = SECRET | {"name": "other"}
    k8s.add_bound_claim("disk", csi=STORED | {"controllerExpandSecretRef": other})
    k8s.refuses("persistent_volume", "controller_expand_secret_ref", name="disk", csi=EXPANDABLE)


@pytest.mark.parametrize("use", ["controller_publish", "node_stage", "node_publish", "node_expand"])
def test_no_other_secret_can_be_added_with_it(k8s, use):
    k8s.add_bound_claim("disk", csi=STORED)
    option = f"{use}_secret_ref"
    k8s.refuses("persistent_volume", option, name="disk", csi=EXPANDABLE | {option: SECRET})
