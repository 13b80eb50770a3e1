"""Writes that must happen once, and objects that others change meanwhile."""

import itertools

import pytest

from ..bed.custom_resources import serving
from ..bed.interceptor import Interceptor
from ..bed.webhook import mutating
from .manifests import claim, config_map, deployment, manifest, pod, widget

APPEND = [{"op": "add", "path": "/spec/list/-", "value": 1}]


def through(objects, treat, module, **args):
    with Interceptor(objects.authority, treat) as proxy:
        environment = objects.connection | proxy.variables
        result = objects.start(module, environment=environment, **args).result()
    return result, [it for it in proxy.seen if it.is_write]


def losing_the_first_write():
    writes = itertools.count()

    def treat(exchange):
        if exchange.seen.is_write and next(writes) == 0:
            exchange.carry_out()
            return exchange.reset()
        return exchange.forward()

    return treat


def before_each_write(act):
    def treat(exchange):
        if exchange.seen.is_write:
            act()
        exchange.forward()

    return treat


def widget_task(objects, **args):
    return {
        "api_version": f"{objects.group}/v1",
        "kind": "Widget",
        "namespace": objects.namespace,
        "name": "w",
    } | args


def test_a_create_with_a_generated_name_is_never_sent_twice(objects):
    task = objects.task(config_map(None), generate_name="run-")
    result, writes = through(objects, losing_the_first_write(), "k8s", **task)
    assert (result["failed"], result["changed"], len(writes)) == (True, True, 1)
    assert "check before you run again" in result["msg"]
    assert sum(it.startswith("run-") for it in objects.config_maps.names()) == 1


def test_each_of_several_equal_definitions_gets_its_own_generated_name(objects):
    objects.start_node()
    result = objects.apply(*[pod(None)] * 5, generate_name="run-", wait=True)
    assert len(result["diff"]) == len(objects.pods.names()) == 5


def test_a_json_patch_whose_reply_is_lost_is_applied_once(objects):
    objects.serve_widgets()
    objects.apply(widget(objects.group, "w", spec={"list": []}))
    task = widget_task(objects, patch=APPEND)
    result, _ = through(objects, losing_the_first_write(), "k8s_json_patch", **task)
    assert (result["failed"], result["changed"]) == (True, True)
    assert objects.widgets.get("w")["spec"]["list"] == [1]


def test_an_object_that_never_stops_changing_is_still_written_once(objects):
    objects.serve_widgets()
    objects.apply(widget(objects.group, "w", spec={"list": []}))
    ticks = itertools.count()

    def treat(exchange):
        objects.widgets.patch("w", status={"tick": next(ticks)})
        exchange.forward()

    result, _ = through(objects, treat, "k8s_json_patch", **widget_task(objects, patch=APPEND))
    assert (result["changed"], objects.widgets.get("w")["spec"]["list"]) == (True, [1])
    same = [{"op": "replace", "path": "/spec/list", "value": [1]}]
    result, writes = through(objects, treat, "k8s_json_patch", **widget_task(objects, patch=same))
    assert (result["changed"], writes) == (False, [])


def test_a_deletion_spares_an_object_that_is_created_in_its_place(objects):
    objects.apply(config_map("a"))

    def recreate():
        objects.config_maps.delete("a")
        objects.config_maps.create("a", data={"new": "1"})

    task = objects.task(config_map("a"), state="absent", wait=True)
    result, writes = through(objects, before_each_write(recreate), "k8s", **task)
    assert (result["changed"], len(writes)) == (False, 1)
    assert objects.config_maps.get("a")["data"] == {"new": "1"}


def test_current_replicas_holds_against_a_change_after_the_read(objects):
    objects.apply(deployment("a", replicas=1, paused=True))
    deployments = objects.objects("deployments")
    task = {"kind": "Deployment", "namespace": objects.namespace, "name": "a", "wait": False}
    rival = before_each_write(lambda: deployments.patch("a", spec={"replicas": 5}))
    result, _ = through(objects, rival, "k8s_scale", replicas=2, current_replicas=1, **task)
    assert "current_replicas is 1, but it has 5" in result["warning"]
    assert deployments.get("a")["spec"]["replicas"] == 5


def test_an_object_that_is_being_deleted_is_created_again_once_it_is_gone(objects):
    objects.config_maps.create("a", {"finalizers": ["example.com/hold"]}, data={"a": "1"})
    objects.config_maps.delete("a")
    run = objects.start_waiting("k8s", **objects.task(config_map("a")))
    objects.config_maps.purge("a")
    assert run.succeeds()["method"] == "create"
    assert "deletionTimestamp" not in objects.config_maps.get("a")["metadata"]


def test_a_pod_that_is_stuck_terminating_is_removed_by_a_shorter_grace_period(objects):
    objects.add("pods", objects.idle_pod("a", terminationGracePeriodSeconds=600))
    task = {"kind": "Pod", "name": "a", "namespace": objects.namespace, "state": "absent"}
    assert [objects.run("k8s", **task)["changed"] for _ in range(2)] == [True, False]
    assert objects.run("k8s", delete_options={"gracePeriodSeconds": 0}, **task)["changed"]
    assert objects.pods.get("a") is None


def test_what_a_webhook_changes_is_no_change_at_the_next_run(objects):
    def round_up(spec):
        spec["resources"]["requests"]["storage"] = "4Gi"

    with mutating(objects, "persistentvolumeclaims", round_up, claim("a")["spec"]):
        assert [objects.apply(claim("a"))["changed"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("operation", "saying"),
    [
        ({"op": "remove", "path": "/data/x"}, "patch[1] (remove /data/x) does not apply"),
        ({"op": "test", "path": "/data/a", "value": "2"}, "the value there is different"),
        ({"op": "add", "path": "/data/x", "value": 1}, "cannot unmarshal number"),
        ({"op": "delete", "path": "/data/a"}, "patch[1]: op must be"),
        ({"op": "add", "path": "data/a"}, "patch[1]: give a path"),
    ],
)
def test_a_json_patch_that_fails_names_its_operation(objects, operation, saying):
    objects.apply(config_map("a"))
    patch = [{"op": "add", "path": "/data/b", "value": "1"}, operation]
    objects.refuses(
        "k8s_json_patch", saying, kind="cm", name="a", namespace=objects.namespace, patch=patch
    )


def test_no_dry_run_is_sent_to_an_api_that_would_carry_it_out(objects):
    """OpenShift's image API is such a one. Here a CRD serves its kind."""
    with serving(objects.api, "image.openshift.io/v1", "imagestreamtags", "ImageStreamTag"):
        tag = manifest("image.openshift.io/v1", "ImageStreamTag", "a", tag={"name": "1"})
        with objects.requests() as so_far:
            steps = [
                {"check": True},
                {},
                {},
                {"state": "absent", "check": True},
                {"state": "absent"},
            ]
            assert [objects.apply(tag, **it)["changed"] for it in steps] == [
                True,
                True,
                False,
                True,
                True,
            ]
            assert [it.verb for it in so_far() if it.verb not in ("get", "list")] == [
                "create",
                "delete",
            ]


def test_a_kind_without_the_scale_subresource_is_refused(objects):
    objects.serve_widgets()
    objects.apply(widget(objects.group, "w", spec={"replicas": 1}))
    objects.refuses("k8s_scale", "no scale subresource", **widget_task(objects, replicas=2))
