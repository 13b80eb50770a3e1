"""Keys, networks, interfaces and volumes."""

import pytest

from ..bed.ibm.sdk import require
from .site import CIDR, KEY, NETWORK, public_key

DATA = {"name": "data"}
GONE = {"state": "absent"}


def test_a_key_is_the_same_under_another_comment(powervs):
    record = powervs.add_key()
    again = f"\ufeff{public_key(b'a', 'another comment')}\r\n"
    assert powervs.writes("powervs_ssh_key", name="operators", public_key=again) == []
    other = public_key(b"b")
    assert powervs.writes("powervs_ssh_key", name="operators", public_key=other) == ["sshkeys.put"]
    assert record["sshKey"] == other


def test_a_private_key_is_refused_and_not_shown(powervs):
    private = (
        "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n-----END OPENSSH PRIVATE KEY-----"
    )
    refusal = powervs.start("powervs_ssh_key", name="a", public_key=private).fails(".pub file")
    assert "b3Blbn" not in refusal["msg"]


def test_another_workspaces_key_is_used_but_not_changed(powervs):
    powervs.add_key()["primaryWorkspace"] = False
    assert powervs.writes("powervs_ssh_key", name="operators", public_key=KEY) == []
    for change in (GONE, {"public_key": public_key(b"b")}):
        powervs.refuses("powervs_ssh_key", "another workspace", name="operators", **change)


def test_a_network_is_ready_once_it_has_a_vlan(powervs):
    ranges = [{"start": "10.0.0.10", "end": "10.0.0.20"}]
    task = {"name": "new", "cidr": "10.0.0.0/24", "ip_ranges": ranges, "mtu": 9000}
    made = powervs.run("powervs_network", **task)["network"]
    assert (made["vlan_id"], made["gateway"]) == (
        powervs.one("network", "new")["vlanID"],
        "10.0.0.1",
    )
    assert powervs.writes("powervs_network", **task, gateway="10.0.0.254") == ["networks.put"]


@pytest.mark.parametrize(
    ("task", "saying"),
    [
        ({"name": NETWORK, "cidr": "10.0.0.0/8"}, f"cidr from {CIDR} to 10.0.0.0/8"),
        ({"name": NETWORK, "type": "public"}, "network_type from vlan to pub-vlan"),
        ({"name": NETWORK, "gateway": "10.0.0.1"}, f"10.0.0.1 is not in {CIDR}"),
        ({"name": "new"}, "give its cidr"),
        ({"name": "new", "type": "public", "cidr": CIDR}, "IBM chooses"),
        ({"name": "a.b", "type": "public"}, "only letters"),
    ],
)
def test_a_network_that_cannot_be_is_refused(powervs, task, saying):
    powervs.refuses("powervs_network", saying, **task)


@pytest.mark.parametrize("code", [409, 500, 550])
def test_the_creation_of_a_network_is_tried_again(powervs, code):
    refusals = [code, code]

    def refuse_at_first(call):
        if call.is_write and refusals:
            require(False, "no VLAN is free", refusals.pop())

    powervs.server.before = refuse_at_first
    assert powervs.writes("powervs_network", name="new", type="public") == ["networks.post"] * 3


def test_what_an_instance_uses_is_deleted_only_after_it(powervs):
    powervs.add_instance(volumes=[powervs.add_volume()])
    for module, task in [
        ("powervs_network", {"name": NETWORK}),
        ("powervs_network_interface", {"name": "of-web", "network": NETWORK}),
        ("powervs_volume", DATA),
    ]:
        powervs.start(module, **task, **GONE).fails("instance web")
    powervs.operations.seconds = 0.5
    powervs.run("powervs_instance", name="web", **GONE, wait=False)
    runs = [
        powervs.start("powervs_network", name=NETWORK, **GONE),
        powervs.start("powervs_volume", **DATA, **GONE),
    ]
    assert [run.succeeds()["changed"] for run in runs] == [True, True]
    assert powervs.names("network") + powervs.names("volume") == []


def test_an_interface_returns_its_addresses_and_keeps_them(powervs):
    powervs.add("~/networks", name="public", type="pub-vlan")
    task = {"name": "vip", "network": "public"}
    made = powervs.run("powervs_network_interface", **task)["network_interface"]
    record = powervs.one("interface", "vip")
    assert [made[it] for it in ("ip_address", "mac_address", "external_ip")] == [
        record[it] for it in ("ipAddress", "macAddress", "externalIP")
    ]
    powervs.refuses("powervs_network_interface", "ip_address from", **task, ip_address="10.0.0.1")


def test_a_volume_grows_while_attached_and_never_shrinks(powervs):
    record = powervs.add_volume()
    powervs.add_instance(volumes=[record])
    grown = powervs.run("powervs_volume", **DATA, size="20", disk_type="Tier3")["volume"]
    assert (record["size"], grown["state"], grown["wwn"]) == (20, "in-use", record["wwn"].lower())
    powervs.refuses("powervs_volume", "size from 20 to 19 would shrink it", **DATA, size=19)
    powervs.refuses("powervs_volume", "pool from General-Flash-53 to other", **DATA, pool="other")
    entries = [{"name": "new"}, DATA]
    powervs.refuses("powervs_volume", "would shrink it", volumes=entries, size=5)


def test_a_volume_in_error_fails_the_task(powervs):
    powervs.operations.failures["CREATE_VOLUME"] = "full"
    powervs.start("powervs_volume", **DATA, size=1).fails("is in state error", changed=True)


def test_an_ambiguous_name_fails_with_the_ids(powervs):
    ids = [powervs.add_volume()["volumeID"] for _ in range(2)]
    powervs.refuses("powervs_volume", *ids, **DATA, **GONE)
    powervs.run("powervs_volume", name=ids[0], **GONE)
    assert powervs.one("volume", "data")["volumeID"] == ids[1]


def test_a_run_that_finds_two_others_racing_joins_the_winner(powervs):
    ids, lists = [powervs.add_volume()["volumeID"] for _ in range(2)], []
    assert ids[0] in powervs.start("powervs_volume", True, **DATA, size=10).result()["msg"]

    def withdraw_at_the_fifth_list(call):
        lists.extend([call] if call.path.endswith("/volumes") else [])
        if len(lists) == 5:
            powervs.records.kinds["volume"].pop(ids[0], None)

    powervs.server.before = withdraw_at_the_fifth_list
    result = powervs.run("powervs_volume", **DATA, size=10)
    assert (result["changed"], result["volume"]["id"]) == (False, ids[1])


def test_twins_that_stay_fail_the_run_before_any_write(powervs):
    ids = [powervs.add_volume()["volumeID"] for _ in range(2)]
    volumes = [{"name": "other"}, DATA]
    message = powervs.start("powervs_volume", volumes=volumes, size=10, clock_speed=10).result()[
        "msg"
    ]
    assert [it in message for it in ids] == [True, True]
    assert powervs.names("volume") == ["data", "data"]


@pytest.mark.parametrize("names_are_unique", [False, True])
def test_a_run_that_is_beaten_to_a_creation_leaves_the_others_volume(powervs, names_are_unique):
    powervs.records.names_are_unique, theirs = names_are_unique, []

    def get_in_first(call):
        if call.is_write and not theirs:
            theirs.append(None)
            theirs[0] = powervs.add_volume()

    powervs.server.before = get_in_first
    assert powervs.run("powervs_volume", **DATA, size=10)["volume"]["id"] == theirs[0]["volumeID"]
    assert powervs.names("volume") == ["data"]
