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
