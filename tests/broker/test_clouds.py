"""Keystone's, Google's and IBM's tokens."""

import itertools
import json
import time

import pytest

from ..bed.google.accounts import EMAIL, USER
from ..bed.play import Play
from ..bed.relay import Relay
from ..gke.site import CLUSTER as GKE_CLUSTER
from ..magnum.project import CLUSTER, Project

READS = {
    "gke": ("gke_cluster", GKE_CLUSTER | {"state": "absent"}),
    "powervs": ("powervs_workspace_info", {}),
}
WRITES = {
    "gke": ("gke_cluster", GKE_CLUSTER),
    "powervs": ("powervs_volume", {"name": "data", "size": 40}),
}
stand_ins = pytest.mark.parametrize("name", READS)


def read(site, name, play, **more):
    module, args = READS[name]
    return site.start(module, **args | more, **play.args)


def sign_ins(requests):
    return sum(it.path.endswith(("/token", "/auth/tokens")) for it in requests)


def valid_tokens(site):
    return getattr(site.server, "accounts", site.server).tokens


@stand_ins
def test_a_play_signs_in_once_and_again_after_a_401(name, new_site, play):
    with new_site(name) as site, site.requests() as so_far:
        for wanted in (1, 2):
            for run in [read(site, name, play) for _ in range(4)]:
                run.succeeds()
            assert sign_ins(so_far()) == wanted
            valid_tokens(site).clear()


@stand_ins
def test_an_expired_token_is_not_used_again(name, new_site, play):
    with new_site(name) as site, site.requests() as so_far:
        site.server.token_seconds = 0
        for _ in range(2):
            read(site, name, play).succeeds()
        assert sign_ins(so_far()) == 2


@stand_ins
def test_the_reads_of_a_play_share_a_connection(name, new_site, play):
    with new_site(name) as site, Relay(site.server.server_port) as relay:
        for variable, value in site.connection.items():
            site.connection[variable] = value.replace(site.server.url, f"http://{relay.address}")
        for _ in range(3):
            read(site, name, play).succeeds()
        # The other one was for signing in.
        assert relay.connections == 2


def kill_at(nth, site, play):
    """Returns a list, which gets an entry if there is such a request."""
    counter, victims = itertools.count(), []
    site.server.before = lambda call: next(counter) == nth and victims.append(play.kill_broker())
    return victims


@stand_ins
def test_the_broker_may_die_at_any_request(name, new_site):
    module, args = WRITES[name]
    for nth in itertools.count():
        with new_site(name) as site, site.requests() as so_far, Play() as play:
            site.operations.seconds = 0
            victims = kill_at(nth, site, play)
            assert site.run(module, **args, **play.args)["changed"]
            writes = [(it.method, it.path) for it in so_far() if it.is_write]
            assert len(writes) == len(set(writes)) > 0
        if not victims:
            break
    assert nth > 2


def test_other_google_credentials_get_their_own_token(gke, play):
    for more, caller in [
        ({}, EMAIL),
        ({"service_account_contents": json.dumps(USER), "project": "shop-project"}, "user"),
        ({}, EMAIL),
    ]:
        with gke.requests() as so_far:
            read(gke, "gke", play, **more).succeeds()
            assert {it.caller for it in so_far() if it.name} == {caller}
    assert sign_ins(gke.server.calls) == 2


def test_another_ibm_key_does_not_get_the_token(powervs, play):
    read(powervs, "powervs", play).succeeds()
    read(powervs, "powervs", play, api_key="wrong").fails("No such API key")


def test_a_later_magnum_task_only_checks_the_token_and_reads_its_objects(magnum, play):
    magnum.add_cluster()
    magnum.run("magnum_cluster", **CLUSTER, **play.args)
    with magnum.requests() as so_far:
        assert not magnum.run("magnum_cluster", **CLUSTER, **play.args)["changed"]
        read = sorted(it.path.replace(magnum.cluster()["uuid"], "*") for it in so_far())
        assert {it.method for it in so_far()} == {"GET"}
    assert read == [
        "/v1/clusters/*/nodegroups",
        "/v1/clusters/detail",
        "/v1/clustertemplates/detail",
        f"/v3/projects/{magnum.id}",
    ]


def test_another_project_or_password_does_not_get_the_token(magnum, play):
    magnum.add_cluster()
    other = Project(magnum.cloud, magnum.folder)
    found = [site.run("magnum_cluster_info", **play.args)["clusters"] for site in (magnum, other)]
    assert [len(clusters) for clusters in found] == [1, 0]
    wrong = {"auth": {"password": "wrong"}}
    magnum.start("magnum_cluster_info", **wrong, **play.args).fails("does not accept")


def test_an_expired_keystone_token_is_not_sent(magnum, play):
    magnum.cloud.set(token_seconds=3)
    magnum.run("magnum_cluster_info", **play.args)
    time.sleep(3)
    with magnum.requests() as so_far:
        magnum.run("magnum_cluster_info", **play.args)
        assert so_far()[0][:2] == ("POST", "/v3/auth/tokens")


def test_a_project_that_is_made_anew_during_the_play_keeps_its_clusters(magnum, play):
    """The kept token is for the old project, and Magnum still accepts it."""
    magnum.run("magnum_cluster_info", **play.args)
    (user,) = magnum.cloud.keystone("GET", f"users?name={magnum.auth['username']}")["users"]
    for path in (f"projects/{magnum.id}", f"users/{user['id']}"):
        magnum.cloud.keystone("DELETE", path)
    auth = magnum.cloud.add_project(magnum.auth["project_name"], password=magnum.auth["password"])
    anew = Project(magnum.cloud, magnum.folder, auth)
    anew.add_cluster()
    assert not anew.run("magnum_cluster", **CLUSTER, **play.args)["changed"]


def test_a_project_that_is_renamed_during_the_play_is_left_alone(magnum, play):
    """Its token stays valid, and the name now belongs to another project."""
    magnum.add_cluster()
    magnum.run("magnum_cluster_info", **play.args)
    name, keystone = magnum.auth["project_name"], magnum.cloud.keystone
    keystone("PATCH", f"projects/{magnum.id}", {"project": {"name": f"{name}-old"}})
    (user,) = keystone("GET", f"users?name={magnum.auth['username']}")["users"]
    (member,) = keystone("GET", "roles?name=member")["roles"]
    project = magnum.cloud.add("project", name=name, domain_id="default")
    keystone("PUT", f"projects/{project}/users/{user['id']}/roles/{member['id']}")
    assert not magnum.run("magnum_cluster", name="shop", state="absent", **play.args)["changed"]
    assert magnum.cluster()["status"] == "CREATE_COMPLETE"


def test_a_cluster_that_is_made_anew_is_read_with_its_own_groups(magnum, play):
    for count in (1, 2):
        magnum.add_cluster(node_count=count)
        result = magnum.run("magnum_cluster", **CLUSTER, node_count=count, **play.args)
        assert not result["changed"]
        magnum.run("magnum_cluster", name="shop", state="absent")
