"""One rule of readiness, and the cause that a wait names."""

import pytest

from ..bed.processes import until
from .manifests import (
    claim,
    conditions,
    config_map,
    container,
    crd,
    deployment,
    job,
    pod,
    widget,
    workload,
)

PRIVILEGED = container(securityContext={"privileged": True})
MISSING, FAILING = container(image="a:missing"), container(image="a:failing")
WORKLOADS = {
    "Deployment": lambda it: deployment("a", it),
    "StatefulSet": lambda it: workload("StatefulSet", "a", it),
    "DaemonSet": lambda it: workload(
        "DaemonSet", "a", it, pod={"tolerations": [{"operator": "Exists"}]}
    ),
    "Job": lambda it: job("a", it),
}
# Ten seconds of the module's clock pass in one.
SOON = {"wait": True, "wait_timeout": 10, "clock_speed": 10}


def fails_early(objects, definition, *saying, changed=True, **args):
    result = objects.applying(
        definition, wait=True, wait_timeout=600, clock_speed=10, **args
    ).fails(*saying, changed=changed)
    assert "Stopped waiting" not in result["msg"]


@pytest.mark.parametrize("kind", WORKLOADS)
def test_rejected_pods_and_a_missing_image_fail_early_and_the_fix_works(objects, kind):
    objects.start_node()
    fails_early(
        objects,
        WORKLOADS[kind](PRIVILEGED),
        f"{kind} {objects.namespace}/a",
        "violates PodSecurity",
    )
    objects.apply(WORKLOADS[kind](PRIVILEGED), state="absent", wait=True)
    fails_early(objects, WORKLOADS[kind](MISSING), "cannot get image a:missing")
    if kind in ("Deployment", "DaemonSet"):
        assert objects.apply(WORKLOADS[kind](container()), wait=True)["changed"]


def test_the_rejection_of_an_old_template_does_not_fail_the_fix(objects):
    objects.start_node()
    fails_early(objects, deployment("a", PRIVILEGED), "violates PodSecurity")
    slow = deployment("a", container(image="a:unreachable", securityContext=None))
    task = SOON | {"wait_timeout": 30}
    objects.applying(slow, **task).fails("Stopped waiting", "a:unreachable", changed=True)


def test_a_pods_former_image_does_not_fail_the_fix(objects):
    node = objects.start_node()
    fails_early(objects, pod("a", MISSING), "cannot get image")
    node.seconds_between_turns = 1
    assert objects.apply(pod("a"), wait=True)["changed"]


def test_a_claim_that_cannot_bind_is_named_although_a_workload_holds_the_list(objects):
    definitions = [claim("a", volumeName="none"), deployment("a"), config_map("later")]
    objects.applying(*definitions, wait=True).fails("its volume, none, does not", changed=True)


def test_a_jobs_outcome_stands_after_its_time_to_live(objects):
    objects.start_node()
    fails_early(objects, job("a", FAILING, ttlSecondsAfterFinished=0), "Job ")
    brief = job("b", container(image="a:succeeding"), ttlSecondsAfterFinished=1)
    objects.serve_widgets()
    slow = widget(objects.group, "w", status={"conditions": conditions(Ready=False)})
    run = objects.start_waiting("k8s", **objects.task(brief, slow, wait=True))
    until(lambda: not objects.objects("jobs").get("b"), "the Job's end")
    objects.widgets.patch("w", status={"conditions": conditions(Ready=True)})
    run.succeeds()


def test_a_statefulset_names_the_old_pod_that_blocks_its_fix(objects):
    objects.start_node()
    fails_early(objects, WORKLOADS["StatefulSet"](MISSING), "cannot get image")
    objects.applying(WORKLOADS["StatefulSet"](container()), **SOON).fails(
        "Stopped waiting", "pod a-0 cannot get image", changed=True
    )


def test_a_failure_that_can_heal_is_shown_and_waited_out(objects):
    node = objects.start_node()
    task = objects.task(
        deployment("a", container(image="a:unreachable")), wait=True, wait_timeout=900
    )
    run = objects.start("k8s", clock_speed=10, **task)
    next(line for line in run.process.stderr if "cannot get image a:unreachable" in line)
    node.image_faults.clear()
    assert run.succeeds()["result"]["status"]["availableReplicas"] == 1


def test_a_wait_watches_and_does_not_poll(objects):
    with objects.requests() as so_far:
        objects.applying(deployment("a"), wait=True, wait_timeout=3).fails(
            "cannot be scheduled", changed=True
        )
        verbs = [it.verb for it in so_far() if it.resource == "deployments"]
    assert verbs == ["get", "dry-run", "create", "get", "watch"]


@pytest.mark.parametrize(
    "definition", [job("a", FAILING), pod("a", FAILING, restartPolicy="Never")], ids=["job", "pod"]
)
def test_a_failure_gives_the_exit_code_and_the_end_of_the_log(objects, definition):
    objects.start_node()
    objects.logs["app"] = b"migrating\n\x1b[31mno such table\xff\n"
    fails_early(objects, definition, "exit code 3", "migrating | [31mno such table")
    fails_early(
        objects, definition, "exit code 3", changed=False, wait_condition={"type": "Complete"}
    )


def test_a_job_is_waited_for_until_it_is_complete_or_as_the_task_says(objects):
    objects.start_node()
    assert (
        objects.apply(job("a", container(image="a:succeeding")), wait=True)["result"]["status"][
            "succeeded"
        ]
        == 1
    )
    objects.apply(job("b", FAILING), wait=True, wait_condition={"type": "Failed"})
    assert "suspended" in objects.apply(job("c", suspend=True), wait=True)["msg"]


def test_a_job_that_is_deleted_during_the_wait_does_not_run_again(objects):
    objects.apply(job("a"))
    run = objects.start_waiting("k8s", **objects.task(job("a"), wait=True))
    objects.objects("jobs").purge("a")
    run.fails("was deleted while the task waited")
    assert objects.objects("jobs").get("a") is None


def test_a_custom_object_is_ready_once_its_controller_says_so_of_its_generation(objects):
    objects.apply(crd(objects.group, subresources={"status": {}}))
    run = objects.start_waiting(
        "k8s", **objects.task(widget(objects.group, "w", spec={"a": 1}), wait=True)
    )
    objects.widgets.set_status("w", observedGeneration=1, conditions=conditions(Ready=True))
    run.succeeds()
    changed = widget(objects.group, "w", spec={"a": 2})
    objects.applying(changed, **SOON).fails("has not processed the latest change", changed=True)
    objects.widgets.set_status("w", observedGeneration=2, conditions=conditions(Ready=False))
    objects.applying(changed, **SOON).fails("Ready is False (Because): Ready says so")
    objects.widgets.set_status("w", conditions=conditions(Ready=False, Stalled=True))
    fails_early(objects, changed, "Stalled is True", changed=False)


def test_a_claim_is_waited_for_as_pvc_does(objects):
    objects.add_class("late", volumeBindingMode="WaitForFirstConsumer")
    assert (
        "until a pod uses it"
        in objects.apply(claim("a", storageClassName="late"), wait=True)["msg"]
    )
    objects.add_class("prompt")
    run = objects.start_waiting(
        "k8s", **objects.task(claim("b", storageClassName="prompt"), wait=True)
    )
    objects.add_volume("disk", storageClassName="prompt")
    assert run.succeeds()["result"]["status"]["phase"] == "Bound"
    ours = objects.applying(claim("c", volumeName="none"), wait=True).fails(changed=True)
    assert ours["msg"] == objects.start("k8s_info", kind="pvc", name="c", wait=True).fails()["msg"]
    assert "its volume, none, does not exist" in ours["msg"]


def test_k8s_info_waits_for_an_object_to_appear(objects):
    run = objects.start_waiting(
        "k8s_info", kind="cm", namespace=objects.namespace, label_selectors=["a"], wait=True
    )
    objects.config_maps.create("late", {"labels": {"a": "b"}})
    assert [it["metadata"]["name"] for it in run.succeeds()["resources"]] == ["late"]


def test_a_deletion_that_is_held_up_says_by_what(objects):
    objects.add_bound_claim("data")
    objects.add_pod("user", "data")
    objects.applying(claim("data"), state="absent", **SOON).fails(
        "still used by pod user", changed=True
    )
