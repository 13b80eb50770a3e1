import json

import pytest

from ..bed.ibm.records import WORKSPACE
from ..bed.ibm.sdk import require
from .site import INSTANCE, NETWORK

WEB = {"name": "web"}
RHCOS = ("image", "rhcos-4.19")
RESTART = ["stop", "pvminstances.put", "start"]


def test_a_new_instance_is_healthy_and_returns_its_addresses(powervs):
    powervs.add("~/networks", name="public", type="pub-vlan")
    task = INSTANCE | {"networks": ["public", NETWORK], "ip_addresses": {NETWORK: "192.168.25.9"}}
    task |= {"user_data": "#cloud-config\nhostname: wéb\n", "system_type": "S1022", "memory": "16"}
    made = powervs.run("powervs_instance", **task)["instance"]
    assert (made["status"], made["health"]) == ("ACTIVE", "OK")
    public, private = made["networks"]
    assert public["external_ip"].startswith("127.1.")
    assert private == {
        "name": NETWORK,
        "ip_address": "192.168.25.9",
        "mac_address": "fa:16:3e:00:19:09",
        "external_ip": None,
    }
    assert powervs.one("instance", "web")["userData"] == task["user_data"]
    assert powervs.writes("powervs_instance", **task) == []
    assert powervs.writes("powervs_instance", **task | {"name": made["id"].upper()}) == []


def test_a_list_is_created_side_by_side_with_data_as_json(powervs):
    entries = [
        {"name": "a", "user_data": {"ignition": {}}},
        {"name": "b", "power_state": "stopped"},
    ]
    powervs.operations.are_paused = True
    run = powervs.start_waiting("powervs_instance", **INSTANCE | {"name": None}, instances=entries)
    assert [it["status"] for it in powervs.records.all("instance")] == ["BUILD"] * 2
    powervs.finish()
    assert [it["status"] for it in run.succeeds()["instances"]] == ["ACTIVE", "SHUTOFF"]
    assert json.loads(powervs.one("instance", "a")["userData"]) == {"ignition": {}}


def test_without_a_wait_the_next_run_joins_the_build(powervs):
    powervs.operations.are_paused = True
    assert powervs.writes("powervs_instance", **INSTANCE, wait=False) == ["pvminstances.post"]
    powervs.start("powervs_instance", **INSTANCE, wait_timeout=1).fails("instance web is in BUILD")


def test_the_health_to_wait_for(powervs):
    powervs.add_instance(image=RHCOS)
    saying = "is WARNING (rmc_state - inactive)", "set health: WARNING"
    powervs.start("powervs_instance", **WEB, wait_timeout=1).fails(*saying)
    assert (
        powervs.run("powervs_instance", **WEB, health="warning")["instance"]["health"] == "WARNING"
    )


def test_a_failed_build_fails_with_its_fault_until_it_is_deleted(powervs):
    powervs.operations.failures["BUILD"] = "No valid host was found."
    powervs.start("powervs_instance", **INSTANCE).fails("ERROR: No valid host", changed=True)
    powervs.refuses("powervs_instance", "ERROR: No valid host", "state: absent", **INSTANCE)
    assert powervs.writes("powervs_instance", **WEB, state="absent") == ["pvminstances.delete"]


def test_a_resize_within_the_limits_needs_no_stop(powervs):
    record = powervs.add_instance()
    assert powervs.writes("powervs_instance", **WEB, memory=128, processors="1.25") == [
        "pvminstances.put"
    ]
    assert (record["memory"], record["processors"], record["status"]) == (128, 1.25, "ACTIVE")


@pytest.mark.parametrize(
    ("image", "change", "why"),
    [
        (None, {"memory": 256}, "from 2 to 128 while it runs"),
        (None, {"processors": 5}, "from 0.25 to 4 while it runs"),
        (None, {"processor_type": "capped"}, "the type of its processors changes"),
        (RHCOS, {"memory": 17, "health": "WARNING"}, "its health is WARNING"),
    ],
)
def test_a_resize_that_needs_a_stop_needs_leave(powervs, image, change, why):
    record = powervs.add_instance(image=image) if image else powervs.add_instance()
    powervs.refuses("powervs_instance", why, "allow_restart: true", **WEB, **change)
    assert powervs.writes("powervs_instance", **WEB, **change, allow_restart=True) == RESTART
    assert record["status"] == "ACTIVE"


def test_the_power_state_is_left_alone_unless_it_is_given(powervs):
    powervs.add_instance()
    assert (
        powervs.writes("powervs_instance", **WEB, power_state="stopped", memory=256) == RESTART[:2]
    )
    assert powervs.writes("powervs_instance", **WEB, memory=512) == ["pvminstances.put"]
    assert powervs.writes("powervs_instance", **WEB, power_state="running") == ["start"]


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"image": "rhcos-4.19"}, "image from RHEL9-SP6 to rhcos-4.19"),
        ({"system_type": "e980"}, "system_type from s1022 to e980"),
        ({"networks": ["other"]}, f"networks from [{NETWORK}] to [other]"),
        ({"ip_addresses": {NETWORK: "192.168.25.1"}}, "192.168.25.1}"),
        ({"processor_type": "dedicated"}, "whole numbers"),
    ],
)
def test_what_cannot_be_changed_is_refused(powervs, change, saying):
    powervs.add_instance()
    powervs.refuses("powervs_instance", saying, **INSTANCE | change | {"memory": 32})


def test_an_image_that_has_been_deleted_since_is_no_change(powervs):
    del powervs.records.kinds["image"][powervs.add_instance(image=RHCOS)["imageID"]]
    assert powervs.writes("powervs_instance", **WEB, image="rhcos-4.19", health="WARNING") == []


def test_what_is_missing_fails_a_run_but_not_check_mode(powervs):
    powervs.refuses("powervs_instance", "give its image, memory, processors and networks", **WEB)
    task = INSTANCE | {"networks": ["ocp-nte"], "volumes": ["data"], "ssh_key": "a", "image": "b"}
    saying = f"The nearest name is {NETWORK}", "no volume data", "no SSH key a", "no image b"
    powervs.start("powervs_instance", **task).fails(*saying)
    assert len(powervs.run("powervs_instance", check=True, **task)["warnings"]) == 4


def test_only_the_named_volumes_are_attached_or_detached(powervs):
    theirs, data = powervs.add_volume("theirs"), powervs.add_volume()
    id = powervs.add_instance(volumes=[theirs])["pvmInstanceID"]
    assert powervs.writes("powervs_instance", **WEB, volumes=["data"]) == [
        "pvminstances.volumes.post"
    ]
    assert (data["state"], data["pvmInstanceIDs"]) == ("in-use", [id])
    second = INSTANCE | {"name": "second", "volumes": ["data"]}
    powervs.refuses("powervs_instance", "attached to instance web, and is not shareable", **second)
    sent = powervs.writes("powervs_instance", **WEB, detach_volumes=["data", "gone"])
    assert (sent, data["state"], theirs["state"]) == (
        ["pvminstances.volumes.delete"],
        "available",
        "in-use",
    )


def test_a_shareable_volume_goes_to_several_in_turn(powervs):
    data, entries = powervs.add_volume(shareable=True), [{"name": "a"}, {"name": "b"}]
    ids = [powervs.add_instance(entry["name"])["pvmInstanceID"] for entry in entries]
    powervs.run("powervs_instance", instances=entries, volumes=["data"])
    assert data["pvmInstanceIDs"] == ids


def test_a_deletion_keeps_the_data_volumes_even_those_marked_to_go(powervs):
    volumes = [powervs.add_volume(name) for name in ("data", "marked")]
    powervs.add_instance(volumes=volumes)
    volumes[1]["deleteOnTermination"] = True
    powervs.run("powervs_instance", **WEB, state="absent")
    assert (powervs.names("instance"), powervs.names("volume")) == ([], ["data", "marked"])


def test_one_that_is_being_deleted_is_made_anew_with_its_volume(powervs):
    old = powervs.add_instance(volumes=[powervs.add_volume()])["pvmInstanceID"]
    powervs.operations.are_paused = True
    powervs.api("DELETE", f"~/pvm-instances/{old}")
    run = powervs.start_waiting("powervs_instance", **INSTANCE, volumes=["data"])
    powervs.finish()
    assert (
        [run.succeeds()["instance"]["id"]]
        == powervs.one("volume", "data")["pvmInstanceIDs"]
        != [old]
    )


def test_one_that_is_stuck_can_be_deleted(powervs):
    powervs.add_instance()["status"] = "BUILD"
    assert powervs.writes("powervs_instance", **WEB, state="absent") == ["pvminstances.delete"]


def test_a_stock_image_is_the_same_as_its_copy_and_a_key_goes_by_id_too(powervs):
    powervs.add_instance()
    powervs.records.kinds["image"]["copy"] = powervs.one("stock image", INSTANCE["image"]) | {
        "imageID": "copy"
    }
    assert powervs.writes("powervs_instance", **WEB, image="copy") == []
    powervs.run("powervs_instance", **INSTANCE | {"name": "new"}, ssh_key=powervs.add_key()["id"])
    assert powervs.one("instance", "new")["keyPairName"] == "operators"


def test_pool_affinity_is_lifted_before_a_volume_of_another_pool_is_attached(powervs):
    powervs.add_instance()
    powervs.run("powervs_volume", name="data", size=1)
    sent = powervs.writes("powervs_instance", **WEB, volumes=["data"], storage_pool_affinity=False)
    assert sent == ["pvminstances.put", "pvminstances.volumes.post"]


def test_a_resize_that_ibm_refuses_after_the_stop_says_that_it_is_stopped(powervs):
    powervs.add_instance()
    powervs.server.before = lambda call: require(call.method != "PUT", "over the quota")
    run = powervs.start("powervs_instance", **WEB, memory=256, allow_restart=True)
    run.fails("which has been stopped for that: over the quota", changed=True)


@pytest.mark.parametrize(
    ("name", "saying"), [("a" * 48, "47 characters"), (WORKSPACE, "give a name")]
)
def test_a_name_that_cannot_be_created_is_refused(powervs, name, saying):
    powervs.refuses("powervs_instance", saying, **INSTANCE | {"name": name})


def test_a_new_instance_goes_on_a_system_and_a_tier_that_the_datacenter_offers(powervs):
    powervs.refuses("powervs_instance", "no new instance on s922", **INSTANCE, system_type="s922")
    powervs.refuses("powervs_instance", "has no tier2", **INSTANCE, storage_type="tier2")
    powervs.refuses("powervs_volume", "has no tier2", name="data", size=10, tier="tier2")
    powervs.server.datacenter.systems = ["s922", "s1122"]
    powervs.run("powervs_instance", **INSTANCE)
    assert powervs.one("instance", "web")["sysType"] == "s1122"
    powervs.one("instance", "web")["sysType"] = "s922"
    assert powervs.writes("powervs_instance", **INSTANCE, system_type="s922") == []
