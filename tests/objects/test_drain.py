import pytest

from ..bed.interceptor import Interceptor
from ..bed.processes import until
from .manifests import manifest

SCRATCH = {"volumes": [{"name": "a", "emptyDir": {}}]}


@pytest.fixture
def site(objects):
    objects.add_idle_node()
    return objects


def draining(site, **options):
    return {"name": site.idle_node, "delete_options": options}


def test_every_obstacle_is_named_before_the_node_is_cordoned(site):
    site.add("pods", site.idle_pod("lone", owner=None, **SCRATCH))
    site.add("pods", site.idle_pod("agent", owner="DaemonSet", **SCRATCH))
    site.objects_to(
        "k8s_drain",
        "set force",
        "set delete_emptydir_data",
        "set ignore_daemonsets",
        **draining(site),
    )
    result = site.run(
        "k8s_drain", **draining(site, force=True, delete_emptydir_data=True, ignore_daemonsets=True)
    )
    assert f"erases the emptyDir data of pod {site.namespace}/lone" in " ".join(result["warnings"])
    assert site.pods.names() == ["agent"]


def test_an_eviction_waits_for_its_disruption_budget(site):
    site.add("pods", site.idle_pod("a", owner=None, metadata={"labels": {"app": "a"}}))
    site.pods.set_status("a", phase="Running", conditions=[{"type": "Ready", "status": "True"}])
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "a"}}}
    site.add("poddisruptionbudgets", manifest("policy/v1", "PodDisruptionBudget", "a", spec=spec))
    budgets = site.objects("poddisruptionbudgets")
    until(lambda: budgets.get("a")["status"]["currentHealthy"], "the budget to be counted")
    impatient = site.start(
        "k8s_drain", clock_speed=10, **draining(site, force=True, wait_timeout=10)
    )
    impatient.fails("disruption budget a needs 1 healthy pods", changed=True)
    run = site.start_waiting("k8s_drain", **draining(site, force=True, wait_timeout=0))
    budgets.patch("a", spec={"minAvailable": 0})
    assert "1 Pod(s) deleted" in run.succeeds()["result"]


def test_a_pod_that_arrives_just_before_the_cordon_is_evicted_and_a_later_one_is_not(site):
    def treat(exchange):
        name = "after" if "/eviction" in exchange.seen.path else "before"
        if exchange.seen.is_write and not site.pods.get(name):
            site.add("pods", site.idle_pod(name))
        exchange.forward()

    with Interceptor(site.authority, treat) as proxy:
        site.run(
            "k8s_drain",
            environment=site.connection | proxy.variables,
            **draining(site, wait_timeout=60),
        )
    assert site.pods.names() == ["after"]


def test_a_second_run_waits_for_the_pods_without_evicting_them_again(site):
    site.add("pods", site.idle_pod("slow", terminationGracePeriodSeconds=600))
    site.run("k8s_drain", **draining(site, terminate_grace_period=300))
    assert site.pods.get("slow")["metadata"]["deletionGracePeriodSeconds"] == 300
    run = site.start_waiting("k8s_drain", **draining(site, wait_timeout=60))
    site.pods.delete("slow")
    assert not run.succeeds()["changed"]
