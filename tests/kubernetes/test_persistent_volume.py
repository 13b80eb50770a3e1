import pytest

from .site import NFS

SECRET = {"name": "account", "namespace": "shop"}
ON_NODE = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["worker-1"]}
IQN = "iqn.2001-04.com.example:storage"


@pytest.mark.parametrize(
    ("options", "stored"),
    [
        ({"nfs": NFS | {"read_only": False}}, {"nfs": NFS}),
        (
            {
                "csi": {
                    "driver": "a.example.com",
                    "volume_handle": "h",
                    "fs_type": "xfs",
                    "volume_attributes": {"share_Name": True},
                    "node_stage_secret_ref": SECRET,
                }
            },
            {
                "csi": {
                    "driver": "a.example.com",
                    "volumeHandle": "h",
                    "fsType": "xfs",
                    "volumeAttributes": {"share_Name": "true"},
                    "nodeStageSecretRef": SECRET,
                }
            },
        ),
        (
            {
                "local": {"path": "/mnt/a"},
                "node_affinity": {
                    "required": {"node_selector_terms": [{"match_expressions": [ON_NODE]}]}
                },
            },
            {
                "local": {"path": "/mnt/a"},
                "nodeAffinity": {
                    "required": {"nodeSelectorTerms": [{"matchExpressions": [ON_NODE]}]}
                },
            },
        ),
        (
            {"host_path": {"path": "/a", "type": "directory"}},
            {"hostPath": {"path": "/a", "type": "Directory"}},
        ),
        (
            {"iscsi": {"target_portal": "192.0.2.1", "iqn": IQN, "lun": "0", "portals": []}},
            {
                "iscsi": {
                    "targetPortal": "192.0.2.1",
                    "iqn": IQN,
                    "lun": 0,
                    "iscsiInterface": "default",
                }
            },
        ),
        (
            {"fc": {"target_wwns": ["500a0982991b8dc5"], "lun": 2}},
            {"fc": {"targetWWNs": ["500a0982991b8dc5"], "lun": 2}},
        ),
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_each_source_is_stored_and_then_left_alone(k8s, options, stored):
    result = k8s.run("persistent_volume", name="disk", size="1Gi", **options)
    assert result["persistent_volume"]["phase"] == "Available"
    spec = k8s.volumes.get("disk")["spec"]
    assert {field: spec[field] for field in stored} == stored
    assert spec["persistentVolumeReclaimPolicy"] == "Retain"
    assert not k8s.run("persistent_volume", name="disk", size="1Gi", **options)["changed"]


def test_a_reserved_volume_goes_to_no_other_claim(k8s):
    k8s.run("persistent_volume", name="disk", size="1Gi", nfs=NFS, claim={"name": "mine"})
    k8s.add_claim("theirs", storageClassName="")
    assert k8s.run("pvc", name="mine", size="1Gi", storage_class="")["pvc"]["volume_name"] == "disk"
    assert k8s.claims.get("theirs")["status"]["phase"] == "Pending"


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"size": "1Gi"}, ["size from 2Gi to 1Gi", "Bound"]),
        ({"storage_class": "slow"}, ["storage_class", "Bound"]),
        ({"access_modes": ["RWX"]}, ["access_modes", "Bound"]),
        ({"nfs": NFS | {"path": "/other"}}, ["path: /exports", "path: /other"]),
        ({"host_path": {"path": "/a"}}, ["host_path", "fixed when a volume is created"]),
    ],
)
def test_a_bound_volume_is_protected(k8s, args, saying):
    k8s.add_bound_claim("data", "2Gi")
    k8s.refuses("persistent_volume", "volume data", *saying, name="data", **args)


@pytest.mark.parametrize(
    ("args", "saying"),
    [
        ({"claim": {"name": "other"}, "rebind": True}, ["name: other", "Bound"]),
        ({"state": "absent"}, ["Cannot delete", "Bound"]),
    ],
)
def test_a_bound_volume_is_not_taken_from_its_claim(k8s, args, saying):
    k8s.add_bound_claim("data", "2Gi")
    k8s.objects_to("persistent_volume", "volume data", *saying, name="data", **args)


def test_check_mode_passes_a_play_that_deletes_a_claim_and_rebinds_its_volume(k8s):
    k8s.add_bound_claim("data")
    for check in (True, False):
        k8s.run("pvc", check=check, name="data", state="absent")
        k8s.run("persistent_volume", check=check, name="data", claim={"name": "new"}, rebind=True)
        assert k8s.run("pvc", check=check, name="new", size="1Gi", volume_name="data")["changed"]


def test_a_bound_volume_changes_in_place_and_stays_bound(k8s):
    k8s.add_bound_claim("data")
    bound_to = k8s.volumes.get("data")["spec"]["claimRef"]
    args = {"size": "2Gi", "mount_options": ["hard"], "reclaim_policy": "Delete"}
    result = k8s.run("persistent_volume", name="data", claim={"name": "data"}, **args)
    assert result["diff"]["after"] == args
    assert "From now on the data" in result["warnings"][0]
    assert k8s.volumes.get("data")["spec"]["claimRef"] == bound_to


@pytest.mark.parametrize("claim", ["old", "new"])
def test_a_released_volume_is_rebound_only_on_request(k8s, claim):
    k8s.add_released_volume("old")
    args = {"name": "old", "claim": {"name": claim}}
    k8s.refuses("persistent_volume", "Released", "rebind: true", **args)
    k8s.refuses("persistent_volume", "erases its data", name="old", reclaim_policy="Delete")

    volume = k8s.run("persistent_volume", rebind=True, **args)["persistent_volume"]
    assert (volume["phase"], volume["claim"]["name"]) == ("Available", claim)
    assert k8s.run("pvc", name=claim, size="1Gi", volume_name="old")["pvc"]["phase"] == "Bound"
    assert not k8s.run("persistent_volume", rebind=True, **args)["changed"]


def test_a_volume_can_be_deleted_straight_after_its_claim(k8s):
    k8s.add_bound_claim("data")
    k8s.run("pvc", name="data", state="absent")
    assert k8s.run("persistent_volume", name="data", state="absent")["changed"]
    assert k8s.volumes.get("data") is None


@pytest.mark.parametrize(
    ("is_deleted", "args", "phase"),
    [
        (False, {"state": "absent"}, None),
        (False, {"claim": {"name": "next"}, "rebind": True}, "Available"),
        (True, {"size": "1Gi", "nfs": NFS}, "Available"),
    ],
    ids=["delete", "rebind", "make anew"],
)
def test_a_claim_on_its_way_out_is_waited_for(k8s, is_deleted, args, phase):
    k8s.add_bound_claim("data")
    k8s.claims.patch("data", metadata={"finalizers": ["example.com/backup"]})
    if is_deleted:
        k8s.volumes.delete("data")
        k8s.refuses("persistent_volume", "Terminating", "held only by claim", name="data", **args)
    k8s.claims.delete("data")

    waiting = k8s.start_waiting("persistent_volume", name="data", **args)
    assert k8s.volumes.get("data")["status"]["phase"] == "Bound"
    k8s.claims.purge("data")
    assert waiting.succeeds()["persistent_volume"]["phase"] == phase


def test_an_entrys_source_replaces_the_tasks(k8s):
    volumes = [{"name": "b"}, {"name": "a", "host_path": {"path": "/a"}, "size": "2Gi"}]
    result = k8s.run("persistent_volume", volumes=volumes, size="1Gi", nfs=NFS)
    assert [(v["name"], v["capacity"]) for v in result["volumes"]] == [("b", "1Gi"), ("a", "2Gi")]
    assert "nfs" not in k8s.volumes.get("a")["spec"]


def test_what_a_new_volume_lacks_is_named(k8s):
    k8s.refuses("persistent_volume", "give its source", name="a", size="1Gi")
    k8s.refuses("persistent_volume", "node_affinity", name="a", size="1Gi", local={"path": "/a"})


def test_what_the_server_would_reject_is_refused_in_check_mode_too(k8s):
    def refuses(saying, **options):
        k8s.refuses("persistent_volume", saying, name="a", size="1Gi", **options)

    lun = {"target_portal": "192.0.2.1", "iqn": IQN, "lun": 0}
    refuses("must start with iqn", iscsi=lun | {"iqn": "storage"})
    refuses("needs a secret_ref", iscsi=lun | {"chap_auth_session": True})
    terms = [{"match_expressions": [ON_NODE | {"values": []}]}]
    refuses("need values", nfs=NFS, node_affinity={"required": {"node_selector_terms": terms}})
    refuses("no scheme, port or path", nfs={"server": "files:/a", "path": "/a"})


def test_a_source_compares_by_meaning(k8s):
    k8s.add_volume("disk", nfs={"server": "files.example.com", "path": "/exports/"})
    respelt = {"server": "Files.example.com ", "path": "/exports"}
    assert not k8s.run("persistent_volume", name="disk", nfs=respelt)["changed"]


def test_a_class_given_by_the_old_annotation_can_be_changed(k8s):
    old = {"annotations": {"volume.beta.kubernetes.io/storage-class": "old"}}
    k8s.add_volume("disk", metadata=old)
    assert k8s.run("persistent_volume", name="disk", storage_class="new")["changed"]
    assert k8s.run("pvc", name="data", size="1Gi", storage_class="new")["pvc"]["phase"] == "Bound"
