"""Several objects in one task: their order, their validation, and the requests that they cost."""

import pytest

from ..bed.interceptor import Interceptor
from ..bed.processes import until
from .manifests import (
    conditions,
    config_map,
    container,
    crd,
    deployment,
    manifest,
    namespace,
    pod,
    secret,
    widget,
)

INVALID = config_map("b", {"labels": {"a": "not valid!"}})
PRIVILEGED = container(securityContext={"privileged": True})


def changes(result):
    return [it["changed"] for it in result["result"]["results"]]


@pytest.mark.parametrize(
    ("second", "saying"),
    [
        (INVALID, "metadata.labels: Invalid value"),
        (manifest("v1", "ConfigMap", "b", data={"a": 1}), "cannot unmarshal number"),
        (pod("b", PRIVILEGED), "PodSecurity"),
        (config_map("a/b"), "not a valid name"),
        (config_map(None), "has no name"),
        (config_map("b", {"resourceVersion": "7"}), "leave resourceVersion out"),
        ({"metadata": {"name": "b"}}, "definition[1]: it has no kind"),
        (config_map(12), "name is not a string"),
        (manifest("../v1", "Secret", "b"), "not a valid API version"),
    ],
)
def test_nothing_is_written_if_the_second_object_is_invalid(objects, second, saying):
    objects.add("pods", pod("first"))
    objects.refuses("k8s", saying, **objects.task(config_map("a"), second))


def test_an_object_is_validated_before_its_namespace_exists(objects):
    task = objects.task(namespace(objects.new_namespace), INVALID, namespace=objects.new_namespace)
    objects.refuses("k8s", f"ConfigMap {objects.new_namespace}/b", "Invalid value", **task)


@pytest.mark.parametrize(
    ("second", "saying"),
    [
        (config_map("b", {"namespace": "nowhere"}), 'namespaces "nowhere" not found'),
        (manifest("v1", "ConfigMpa", "b"), "no kind ConfigMpa in v1"),
        (manifest("a.example.com/v1", "Thing", "b"), "install its CustomResourceDefinition"),
    ],
)
def test_what_an_earlier_task_could_create_is_only_a_warning_in_check_mode(objects, second, saying):
    objects.objects_to("k8s", saying, **objects.task(config_map("a"), second))


def test_namespaces_and_kinds_go_first_and_check_mode_predicts_all(objects):
    new = objects.new_namespace
    account = manifest("v1", "ServiceAccount", "robot")
    definitions = [
        widget(objects.group, "w"),
        account,
        pod("a", serviceAccountName="robot"),
        pod("b"),
    ]
    definitions += [crd(objects.group), namespace(new)]
    predicted = objects.apply(*definitions, namespace=new, check=True)
    assert "warnings" not in predicted
    result = objects.apply(*definitions, namespace=new)
    assert predicted["diff"] == result["diff"]
    kinds = [it["result"]["kind"] for it in result["result"]["results"]]
    assert kinds == [it["kind"] for it in definitions]
    assert changes(predicted) == changes(result) == [True] * 6
    assert changes(objects.apply(*definitions, namespace=new)) == [False] * 6


def test_the_next_task_can_use_a_new_kind_or_namespace_at_once(objects):
    objects.apply(crd(objects.group))
    assert objects.apply(widget(objects.group, "w"))["changed"]
    with objects.cluster.controllers.paused(), objects.requests() as so_far:
        objects.apply(namespace(objects.new_namespace))
        early = objects.applying(pod("a"), namespace=objects.new_namespace)
        until(lambda: so_far().count(("dry-run", "pods")) > 1, "a second try")
    assert early.succeeds()["changed"]


def test_a_kind_and_its_objects_can_be_deleted_twice(objects):
    both = [crd(objects.group), widget(objects.group, "w")]
    objects.apply(*both)
    result = objects.apply(*both, state="absent", wait=True)
    assert f"deletes every Widget: {objects.namespace}/w" in result["warnings"][0]
    assert not objects.apply(*both, state="absent", wait=True)["changed"]


def test_with_wait_a_workload_that_fails_keeps_the_later_objects_back(objects):
    objects.start_node()
    broken = deployment("a", container(image="a:missing"))
    objects.applying(broken, config_map("later"), wait=True).fails("cannot get image", changed=True)
    assert objects.config_maps.get("later") is None
    result = objects.apply(broken, config_map("later"), wait=True, continue_on_error=True)
    assert "cannot get image" in result["result"]["results"][0]["error"]["msg"]
    assert objects.config_maps.get("later")


@pytest.mark.parametrize("continues", [False, True])
def test_with_wait_an_operator_can_install_the_kind_of_a_later_object(objects, continues):
    definitions = [deployment("operator"), widget(objects.group, "w")]
    run = objects.start_waiting(
        "k8s", **objects.task(*definitions, wait=True, continue_on_error=continues)
    )
    objects.serve_widgets()
    objects.start_node()
    assert changes(run.succeeds()) == [True, True]


def test_with_wait_an_operator_outlives_the_objects_that_it_finalizes(objects):
    held = config_map("held", {"finalizers": ["example.com/hold"]})
    objects.apply(held, secret("operator"))
    run = objects.start_waiting(
        "k8s", **objects.task(held, secret("operator"), state="absent", wait=True)
    )
    assert objects.objects("secrets").get("operator")
    objects.apply(config_map("held", {"finalizers": []}), merge_type=["merge"], wait=True)
    assert changes(run.succeeds()) == [True, True]


def test_continue_on_error_gives_up_on_one_object_at_its_timeout(objects):
    task = {"wait": True, "wait_timeout": 10, "continue_on_error": True, "clock_speed": 10}
    first, second = objects.apply(deployment("a"), config_map("b"), **task)["result"]["results"]
    assert "Stopped waiting after 10 s" in first["error"]["msg"]
    assert (first["changed"], second["changed"], "error" in second) == (True, True, False)


def test_continue_on_error_gives_up_on_an_object_that_never_goes(objects):
    objects.config_maps.create("a", {"finalizers": ["example.com/hold"]})
    objects.config_maps.delete("a")
    result = objects.apply(config_map("a"), config_map("b"), continue_on_error=True, clock_speed=60)
    assert changes(result) == [False, True]
    assert "example.com/hold" in result["result"]["results"][0]["error"]["msg"]


def test_any_number_of_objects_can_each_be_waited_for(objects):
    ready = {"conditions": conditions(Ready=True)}
    kinds = ["Left", "Right"]
    objects.apply(*(crd(objects.group, it) for it in kinds))
    many = [widget(objects.group, f"w{it}", kind=kinds[it % 2], status=ready) for it in range(102)]
    assert all(changes(objects.apply(*many, wait=True, wait_condition={"type": "Ready"})))


def test_a_volume_can_be_listed_before_its_claim_for_deletion(objects):
    objects.add_bound_claim("data")
    both = [manifest("v1", it, "data") for it in ("PersistentVolume", "PersistentVolumeClaim")]
    assert changes(objects.apply(*both, state="absent", wait=True)) == [True, True]


def test_validate_fails_the_task_despite_continue_on_error(objects):
    task = objects.task(config_map("a"), config_map("b") | {"colour": 1}, continue_on_error=True)
    objects.refuses("k8s", 'unknown field "colour"', validate={"fail_on_error": True}, **task)


def test_an_object_that_is_listed_twice_ends_as_the_last_definition_says(objects):
    objects.apply(*(config_map("a", last=str(it), **{f"k{it}": "1"}) for it in range(10)))
    data = objects.config_maps.get("a")["data"]
    assert (data["last"], len(data)) == ("9", 11)


@pytest.mark.parametrize(
    "options", [{}, {"validate": {"fail_on_error": True}}], ids=["warn", "strict"]
)
def test_a_kind_gains_a_field_and_an_object_uses_it_in_one_task(objects, options):
    def release(**spec):
        fields = {"type": "object", "properties": {it: {"type": "integer"} for it in spec}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": fields}}}
        return widget(objects.group, "w", spec=spec), crd(objects.group, schema=schema)

    objects.apply(*release(a=1))
    result = objects.apply(*release(a=1, b=2), **options)
    assert (changes(result), result.get("warnings")) == ([True, True], None)
    assert objects.widgets.get("w")["spec"] == {"a": 1, "b": 2}


def test_a_namespace_is_relaxed_and_a_pod_uses_that_in_one_task(objects):
    objects.add("pods", pod("first"))
    relaxed = namespace(
        objects.namespace, labels={"pod-security.kubernetes.io/enforce": "privileged"}
    )
    assert changes(objects.apply(pod("a", PRIVILEGED), relaxed)) == [True, True]


@pytest.mark.parametrize("options", [{}, {"apply": True}], ids=["patch", "apply"])
def test_unchanged_objects_cost_one_read_for_each_kind(objects, options):
    definitions = [config_map(f"c{it}") for it in range(20)] + [deployment("a", replicas=0)]
    definitions += [secret("s", stringData={"a": "b"})]
    objects.apply(*definitions, wait=True, **options)
    with objects.requests() as so_far:
        assert not objects.apply(*definitions, **options)["changed"]
        reads = [
            ("get", "deployments"),
            *[("get", "discovery")] * 2,
            ("get", "secrets"),
            ("list", "configmaps"),
        ]
        assert sorted(so_far()) == reads


def test_an_account_that_may_not_list_can_manage_many_objects(objects):
    tenant = objects.grant(("configmaps", ["get", "create"]))
    assert all(
        changes(objects.apply(*(config_map(f"c{it}") for it in range(10)), kubeconfig=tenant))
    )


def test_a_broken_aggregated_api_does_not_fail_a_task_about_another_group(objects, request):
    services, name = objects.api.objects("apiservices"), f"v1.{objects.group}"
    spec = {
        "group": objects.group,
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
    }
    services.create(name, spec=spec | {"service": {"namespace": objects.namespace, "name": "none"}})
    request.addfinalizer(lambda: services.delete(name))
    until(lambda: services.get(name)["status"].get("conditions"), "the API to be found broken")
    assert objects.run("k8s_info", kind="deploy", namespace=objects.namespace)["api_found"]


def test_a_kind_that_two_groups_have_needs_its_api_version(objects):
    objects.apply(crd(objects.group, "Twin"), crd(f"other.{objects.group}", "Twin"))
    until(
        lambda: "Several" in objects.start("k8s_info", kind="Twin").result().get("msg", ""),
        "both to be found",
    )
    objects.refuses("k8s", f"other.{objects.group}/v1", kind="Twin", name="a", state="absent")


def test_a_name_stays_text_in_the_url(objects):
    role = manifest("rbac.authorization.k8s.io/v1", "Role", "a b?watch=1#c,d=e")
    with Interceptor(objects.authority) as proxy:
        task = objects.task(role, environment=objects.connection | proxy.variables)
        assert [objects.run("k8s", **task)["changed"] for _ in range(2)] == [True, False]
    assert not any("watch=1" in it.path for it in proxy.seen)
    found = objects.run("k8s_info", kind="Role", name=role["metadata"]["name"])["resources"]
    assert objects.namespace in [it["metadata"]["namespace"] for it in found]


def test_a_kind_that_can_only_be_created_returns_its_answer(objects):
    right = {"resourceAttributes": {"verb": "get", "resource": "pods"}}
    review = manifest("authorization.k8s.io/v1", "SelfSubjectAccessReview", None, spec=right)
    assert objects.apply(review)["result"]["status"]["allowed"]
