"""What the tasks of a play share, and what they never do."""

import threading

import pytest

from ..bed.certificates import Authority
from ..bed.custom_resources import serving
from ..bed.interceptor import Interceptor
from ..objects.manifests import config_map, widget
from ..trust.credential_forms import ADMIN
from .distant import counts

CLAIM = {"name": "data", "size": "1Gi", "wait": False}


def test_reads_and_writes_of_many_tasks_take_one_sign_in_and_one_connection(distant, play, k8s):
    settings = {"definition": config_map("settings"), "namespace": k8s.namespace}
    for changes in (True, False):
        assert distant.start(play, "pvc", **CLAIM).succeeds()["changed"] == changes
        assert distant.start(play, "k8s", **settings).succeeds()["changed"] == changes
    assert distant.start(play, "pvc", name="data", state="absent").succeeds()["changed"]
    assert distant.counts == counts(1, 1)


def test_no_object_is_kept(distant, play, k8s):
    args = CLAIM | {"labels": {"tier": "gold"}}
    distant.start(play, "pvc", **args).succeeds()
    assert not distant.start(play, "pvc", **args).succeeds()["changed"]
    k8s.claims.patch("data", metadata={"labels": {"tier": "tin"}})
    assert (
        distant.start(play, "pvc", **args).succeeds()["diff"]["before"]["labels"]["tier"] == "tin"
    )


def with_a_profile(it):
    it.environment["AWS_PROFILE"] = "tenant"


def with_a_profile_in_the_kubeconfig(it):
    it.user["exec"]["env"] = [{"name": "AWS_PROFILE", "value": "tenant"}]


def with_an_argument(it):
    it.user["exec"]["args"] = ["tenant"]


def with_a_token_in_place_of_the_plugin(it):
    it.become(token=it.k8s.cluster.tokens["tenant"])


def with_a_certificate_in_place_of_the_plugin(it):
    certificate, key = it.authority.issue("tenant", "CN=tenant")
    it.become(client_certificate=str(certificate), client_key=str(key))


def impersonating(it):
    it.environment["K8S_AUTH_IMPERSONATE_USER"] = "tenant"


def after_logging_in_as_someone_else(it):
    (it.folder / ".aws").mkdir()
    (it.folder / ".aws/config").write_text("tenant")


def after_the_plugin_is_replaced(it):
    it.file("plugin", f"#!/bin/sh\ncat '{it.path.parent}/tenant.json'\n", 0o700)


@pytest.mark.parametrize(
    "change",
    [
        with_a_profile,
        with_a_profile_in_the_kubeconfig,
        with_an_argument,
        with_a_token_in_place_of_the_plugin,
        with_a_certificate_in_place_of_the_plugin,
        impersonating,
        after_logging_in_as_someone_else,
        after_the_plugin_is_replaced,
    ],
)
def test_a_task_never_gets_an_earlier_identity(distant, play, change):
    assert distant.who_am_i(play) == "admin"
    change(distant)
    distant.save()
    assert distant.who_am_i(play) == "tenant"
    assert distant.relay.connections == 2


@pytest.mark.parametrize("kind", ["token", "certificate", "plugin"])
def test_a_file_that_is_rewritten_in_place_is_read_again(distant, play, kind):
    for user, subject, seen_as in [("operator", ADMIN, "admin"), ("tenant", "CN=tenant", "tenant")]:
        if kind == "token":
            distant.become(tokenFile=str(distant.file("token", distant.k8s.cluster.tokens[user])))
        elif kind == "certificate":
            certificate, key = distant.authority.issue("client", subject)
            distant.become(client_certificate=str(certificate), client_key=str(key))
        else:
            distant.issue("current", token=distant.k8s.cluster.tokens[user])
            path = distant.path.with_name("current.json")
            distant.user["exec"] |= {"command": "cat", "args": [str(path)]}
        distant.save()
        assert distant.who_am_i(play) == seen_as


def test_a_login_that_changes_while_the_plugin_runs_is_not_missed(distant, play):
    (distant.folder / ".aws").mkdir()
    script = distant.path.with_name("plugin").read_text()
    distant.file("plugin", script + 'echo tenant > "$HOME/.aws/config"\n', 0o700)
    assert [distant.who_am_i(play) for _ in range(2)] == ["admin", "tenant"]


def by_another_name(it):
    it.cluster["server"] = it.cluster["server"].replace("127.0.0.1", "localhost")


def through_a_proxy(it):
    it.environment["K8S_AUTH_PROXY"] = it.add_proxy().url


def without_verification(it):
    it.environment["K8S_AUTH_VERIFY_SSL"] = "false"


def with_any_other_variable(it):
    it.environment["CLOUDSDK_CORE_ACCOUNT"] = "other"


def after_any_edit(it):
    it.config["users"].append({"name": "other", "user": {"token": "other"}})


@pytest.mark.parametrize(
    "change",
    [
        by_another_name,
        through_a_proxy,
        without_verification,
        with_any_other_variable,
        after_any_edit,
    ],
)
def test_a_task_with_other_settings_shares_nothing(distant, play, change):
    distant.start(play, "pvc_info").succeeds()
    change(distant)
    distant.save()
    for _ in range(2):
        distant.start(play, "pvc_info").succeeds()
    assert distant.counts == counts(2, 2)


def test_a_connection_is_not_used_once_its_authority_is_no_longer_trusted(distant, play):
    trusted = distant.file("ca.crt", distant.authority.certificate.read_text())
    distant.cluster["certificate-authority"] = str(trusted)
    distant.save()
    distant.start(play, "pvc_info").succeeds()
    trusted.write_text(Authority(distant.folder).certificate.read_text())
    distant.start(play, "pvc_info").fails("TLS with")


def test_a_certificate_from_a_plugin_is_kept(distant, play):
    certificate, key = (it.read_text() for it in distant.authority.issue("client", ADMIN))
    distant.issue("operator", clientCertificateData=certificate, clientKeyData=key)
    assert [distant.who_am_i(play) for _ in range(2)] == ["admin"] * 2
    assert distant.counts == counts(1, 1)


def test_an_expired_credential_is_not_used_again(distant, play):
    distant.issue("operator", seconds=-1, token=distant.token)
    assert distant.who_am_i(play) == "admin"
    distant.issue("operator", token=distant.k8s.cluster.tokens["tenant"])
    assert [distant.who_am_i(play) for _ in range(2)] == ["tenant"] * 2
    assert distant.counts["sign_ins"] == 2


def test_a_refused_credential_is_renewed_once_for_all_tasks(distant, play):
    distant.issue("operator", token="revoked")
    distant.start(play, "pvc_info").fails("does not accept the credentials")
    distant.issue("operator", token=distant.token)
    for run in [distant.start(play, "pvc_info") for _ in range(5)]:
        run.succeeds()
    assert distant.counts["sign_ins"] == 2


def test_a_failed_sign_in_is_not_kept(distant, play):
    distant.path.with_name("operator.json").unlink()
    for run in [distant.start(play, "pvc_info") for _ in range(3)]:
        run.fails("the credential plugin", "failed")
    distant.issue("operator", token=distant.token)
    assert distant.who_am_i(play) == "admin"


def test_a_kept_token_is_masked_like_a_new_one(distant, play):
    def echo(exchange):
        status = f'{{"status": "Failure", "message": "not {exchange.headers["Authorization"]}"}}'
        exchange.answer(400, status.encode())

    with Interceptor(distant.authority, echo) as proxy:
        distant.environment |= proxy.variables
        for _ in range(2):
            distant.start(play, "pvc_info").fails("not Bearer ********")
    assert distant.counts["sign_ins"] == 1


@pytest.mark.parametrize("module", ["k8s", "k8s_info"])
def test_a_later_task_reads_its_object_without_waiting_for_discovery(k8s, play, module):
    k8s.objects("configmaps").create("settings")
    args = {"kind": "ConfigMap", "name": "settings", "namespace": k8s.namespace} | play.args
    object_read, overlaps = threading.Event(), []

    def treat(exchange):
        if exchange.path == "/api/v1" and exchange.number:
            overlaps.append(object_read.wait(20))
        elif exchange.number > 1:
            object_read.set()
        exchange.forward()

    with Interceptor(k8s.authority, treat) as proxy:
        for _ in range(2):
            k8s.run(module, environment=k8s.connection | proxy.variables, **args)
    assert (overlaps, len(proxy.seen)) == ([True], 4)


def test_a_kind_that_changes_between_tasks_is_seen_as_it_is_now(k8s, play):
    group = f"{k8s.namespace}.example.com"
    where = {"namespace": k8s.namespace} | play.args

    def found():
        named = {"api_version": f"{group}/v1", "kind": "Widget", "name": "a"}
        result = k8s.run("k8s_info", **named, **where)
        return result["api_found"] and [
            it["metadata"].get("namespace") for it in result["resources"]
        ]

    assert found() is False
    for plural, scope, namespace in [
        ("widgets", "Namespaced", k8s.namespace),
        ("widgets", "Cluster", None),
        ("gadgets", "Namespaced", k8s.namespace),
    ]:
        with serving(k8s.api, f"{group}/v1", plural, "Widget", scope):
            assert k8s.run("k8s", definition=widget(group, "a"), **where)["changed"]
            assert found() == [namespace]
    assert found() is False
