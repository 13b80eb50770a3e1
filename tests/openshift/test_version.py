import pytest

from ..bed.processes import until
from .site import NEW, OLD, conditions

WELL = {"Available": True, "Degraded": False, "Progressing": False}


@pytest.fixture(autouse=True)
def _installed(openshift):
    openshift.install()


@pytest.mark.parametrize(
    ("trouble", "saying"),
    [
        ({"Available": False}, "operator dns is not available: Available is False"),
        ({"Available": "Unknown"}, "operator dns is not available"),
        ({"Degraded": True}, "operator dns is degraded"),
        ({"Progressing": True}, "operator dns is progressing"),
    ],
)
def test_it_waits_for_every_operator(openshift, trouble, saying):
    operators = openshift.kinds["ClusterOperator"]
    operators.set_status("dns", conditions=conditions(**WELL | trouble))
    openshift.start("openshift_version", wait_timeout=0).fails(saying)
    run = openshift.start_waiting("openshift_version")
    operators.set_status("dns", conditions=conditions(**WELL))
    assert run.succeeds()["version"] == OLD


def test_an_upgrade_is_asked_for_once_and_waited_for_until_it_is_complete(openshift):
    assert openshift.run("openshift_version", version=NEW, wait=False)["changed"]
    assert openshift.wanted()["desiredUpdate"] == {
        "version": NEW,
        "image": "release@sha256:1",
        "force": False,
    }
    run = openshift.start_waiting("openshift_version", version=NEW)
    openshift.set_version(NEW, "Partial", conditions=conditions(Failing=True))
    openshift.start("openshift_version", version=NEW, wait_timeout=0).fails("Failing is True")
    assert run.is_running
    openshift.set_version(NEW)
    assert not run.succeeds()["changed"]
    assert openshift.run("openshift_version", version=OLD)["version"] == NEW


def test_a_new_channel_comes_first_and_its_updates_are_waited_for(openshift):
    run = openshift.start_waiting(
        "openshift_version", channel="fast-4.20", version="4.20.5", wait=False
    )
    until(lambda: openshift.wanted() == {"channel": "fast-4.20"}, "the channel")
    openshift.set_version(
        OLD, availableUpdates=[{"version": "4.20.5", "image": "release@sha256:2"}]
    )
    assert run.succeeds()["changed"]
    assert openshift.wanted()["desiredUpdate"]["image"] == "release@sha256:2"


def test_an_upgrade_is_never_forced_or_piled_on_another(openshift):
    openshift.refuses("openshift_version", f"recommends {NEW}", version="4.21.0")
    openshift.refuses("openshift_version", "all three numbers", version="4.20")
    openshift.set_version(OLD, conditions=conditions(Upgradeable=False))
    openshift.refuses(
        "openshift_version", f"from {OLD} to {NEW}: Upgradeable is False", version=NEW
    )
    openshift.set_version(OLD, "Partial", conditions=[])
    openshift.start("openshift_version", version=NEW, wait_timeout=0).fails("is not complete")


def test_a_release_that_is_not_accepted_is_named(openshift):
    openshift.set_version(OLD, conditions=conditions(ReleaseAccepted=False))
    run = openshift.start("openshift_version", version=NEW, wait_timeout=0)
    run.fails("does not accept the release", changed=True)


def test_a_cluster_that_is_not_openshift_is_named(openshift):
    openshift.kinds["ClusterVersion"].delete("version")
    openshift.refuses("openshift_version", "no ClusterVersion")


def test_an_upgrade_is_not_over_until_the_workers_have_restarted(openshift):
    def says(text):
        openshift.start("openshift_version", version=NEW, wait_timeout=0).fails(text)

    openshift.set_version(NEW)
    openshift.render("worker", "second")
    says("pool worker is updating")
    openshift.roll_out("worker", updated=1)
    says("1 of its 2 nodes are done")
    openshift.roll_out("worker", updated=1, NodeDegraded=True)
    says("pool worker is degraded: NodeDegraded is True")
    run = openshift.start_waiting("openshift_version", version=NEW)
    openshift.roll_out("worker")
    assert "warnings" not in run.succeeds()


def test_a_cordoned_node_that_is_up_to_date_is_not_waited_for(openshift):
    cordoned = {
        "unavailableMachineCount": 1,
        "conditions": conditions(Updated=False, Updating=True),
    }
    openshift.kinds["MachineConfigPool"].set_status("worker", **cordoned)
    assert openshift.run("openshift_version", wait_timeout=0)["version"] == OLD


def test_a_paused_pool_is_named_and_not_waited_for(openshift):
    openshift.render("worker", "second")
    openshift.kinds["MachineConfigPool"].patch("worker", spec={"paused": True})
    (warning,) = openshift.run("openshift_version", wait_timeout=0)["warnings"]
    assert "pool worker is paused" in warning


def test_a_new_proxy_is_waited_for_before_the_pools_have_noticed_it(openshift):
    url = "http://me:Zq%207x@10.166.13.64:3128"
    openshift.add("Proxy", "cluster", {"httpProxy": url, "httpsProxy": url, "noProxy": "a, b"})
    lines = {"HTTP_PROXY": url, "HTTPS_PROXY": url}
    openshift.render("master", "before", **lines, NO_PROXY=".svc,a")
    openshift.roll_out("master")
    saying = [f"{it} has not been given the cluster's proxy" for it in ("master", "worker")]
    assert "Zq" not in str(openshift.start("openshift_version", wait_timeout=0).fails(*saying))
    run = openshift.start_waiting("openshift_version")
    for pool in ("master", "worker"):
        assert run.is_running
        openshift.render(pool, "second", **lines, NO_PROXY=".svc,a,b")
        openshift.roll_out(pool)
    run.succeeds()


def test_an_upgrade_does_not_erase_the_image_registry_unless_told_to(openshift):
    openshift.run_registry("worker-0", emptyDir={})
    openshift.refuses("openshift_version", "would erase the image registry", version=NEW)
    assert not openshift.run("openshift_version", version=OLD)["changed"]
    task = {"version": NEW, "wait": False}
    assert openshift.run("openshift_version", **task, ephemeral_registry=True)["changed"]
