import json

import pytest

from ..bed.api import ApiError
from ..bed.interceptor import Interceptor
from ..bed.processes import until
from .site import DRIVER, IS_DEFAULT

PARAMETERS = {"type": "ssd", "iops": "3000"}


def defaults(k8s):
    marks = {
        c["metadata"]["name"]: c["metadata"].get("annotations", {}) for c in k8s.classes.list()
    }
    return [name for name, annotations in marks.items() if annotations.get(IS_DEFAULT) == "true"]


def test_parameters_become_the_strings_that_drivers_expect(k8s):
    args = {"name": "fast", "provisioner": DRIVER, "parameters": {"encrypted": True, "iops": 3000}}
    result = k8s.run("storage_class", **args)
    assert k8s.classes.get("fast")["parameters"] == {"encrypted": "true", "iops": "3000"}
    assert result["storage_class"]["reclaim_policy"] == "Delete"
    assert not k8s.run("storage_class", **args)["changed"]


def test_removing_a_parameter_is_refused_or_replaces_on_request(k8s):
    k8s.add_class("fast", default=True, parameters=PARAMETERS, mountOptions=["hard"])
    args = {"name": "fast", "parameters": {"type": "ssd"}}
    k8s.refuses("storage_class", "{iops: 3000, type: ssd} to {type: ssd}", "replace: true", **args)

    assert k8s.run("storage_class", replace=True, **args)["changed"]
    replaced = k8s.classes.get("fast")
    assert (replaced["parameters"], replaced["mountOptions"]) == ({"type": "ssd"}, ["hard"])
    assert defaults(k8s) == ["fast"]


def test_a_replacement_does_not_make_other_peoples_labels_ours(k8s):
    k8s.classes.create("fast", {"labels": {"theirs": "1"}}, provisioner=DRIVER)
    args = {"name": "fast", "parameters": PARAMETERS, "labels": {"ours": "1"}, "replace": True}
    k8s.run("storage_class", **args)
    assert not k8s.run("storage_class", **args)["changed"]
    k8s.run("storage_class", name="fast", labels={})
    assert k8s.classes.get("fast")["metadata"]["labels"] == {"theirs": "1"}


def test_what_is_mutable_changes_in_place(k8s):
    uid = k8s.add_class("fast")["metadata"]["uid"]
    zones = [{"match_label_expressions": [{"key": "zone", "values": ["a"]}]}]
    args = {"mount_options": ["hard"], "allow_volume_expansion": True, "allowed_topologies": zones}
    assert k8s.run("storage_class", name="fast", replace=True, **args)["diff"]["after"] == args
    assert k8s.classes.get("fast")["metadata"]["uid"] == uid


def test_a_new_default_leaves_exactly_one(k8s):
    k8s.add_class("first", default=True)
    k8s.add_class("second", default=True)
    k8s.run("storage_class", name="third", provisioner=DRIVER, default=True)
    assert defaults(k8s) == ["third"]


def test_an_invalid_replacement_leaves_the_old_class_untouched(k8s):
    old = k8s.add_class("fast", parameters=PARAMETERS)
    run = k8s.start("storage_class", name="fast", parameters={"": "x"}, replace=True)
    run.fails("Cannot create storage class fast", "untouched")
    assert k8s.classes.get("fast") == old


@pytest.fixture
def only_dry_runs_of_hdd(k8s):
    """A policy that admits a dry run and the backup, and rejects the create that follows."""
    policies = k8s.api.objects("validatingadmissionpolicies")
    bindings = k8s.api.objects("validatingadmissionpolicybindings")
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"]}
    allowed = "request.dryRun || object.parameters.type != 'hdd' || request.name.contains('backup')"
    policy = {
        "matchConstraints": {"resourceRules": [rule | {"resources": ["storageclasses"]}]},
        "validations": [{"expression": allowed, "message": "no hdd"}],
    }
    policies.create("no-hdd", spec=policy)
    bindings.create("no-hdd", spec={"policyName": "no-hdd", "validationActions": ["Deny"]})

    def rejects():
        try:
            k8s.add_class("probe", parameters={"type": "hdd"})
        except ApiError:
            return True
        return k8s.classes.delete("probe")

    until(rejects, "the policy to take effect")
    yield
    bindings.delete("no-hdd")
    policies.delete("no-hdd")
    until(lambda: not rejects(), "the policy to lapse")


@pytest.mark.usefixtures("only_dry_runs_of_hdd")
def test_the_old_class_is_put_back_if_the_create_fails(k8s):
    k8s.add_class("fast", default=True, parameters=PARAMETERS)
    run = k8s.start("storage_class", name="fast", parameters={"type": "hdd"}, replace=True)
    run.fails("no hdd", "put back", changed=True)
    assert k8s.classes.get("fast")["parameters"] == PARAMETERS
    assert defaults(k8s) == ["fast"]


def test_a_class_that_a_finalizer_would_hold_is_not_replaced(k8s):
    k8s.classes.create("fast", {"finalizers": ["example.com/hold"]}, provisioner=DRIVER)
    k8s.refuses("storage_class", "finalizer", name="fast", parameters=PARAMETERS, replace=True)


@pytest.mark.parametrize("was_deleted", [True, False])
def test_a_replacement_that_the_first_release_left_halfway_is_finished(k8s, was_deleted):
    def manifest(kind):
        head = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": DRIVER}
        return head | {"metadata": {"name": "fast"}, "parameters": {"type": kind}}

    uid = (
        "gone"
        if was_deleted
        else k8s.add_class("fast", parameters={"type": "ssd"})["metadata"]["uid"]
    )
    record = {"old_uid": uid, "old": manifest("ssd"), "new": manifest("hdd"), "carried_over": []}
    annotations = {"slipway.infra/replacement": json.dumps(record)}
    k8s.classes.create("slipway-backup.fast", {"annotations": annotations}, provisioner=DRIVER)

    assert k8s.run("storage_class", name="fast", clock_speed=5)["diff"]["after"] == {
        "replacement": "ended"
    }
    assert k8s.classes.names() == ["fast"]
    assert k8s.classes.get("fast")["parameters"] == {"type": "hdd" if was_deleted else "ssd"}


def test_its_own_backup_does_not_make_a_guard_refuse_a_replacement_halfway(k8s):
    k8s.add_class("files", parameters={"onDelete": "retain"})
    provisioned = {"annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}}
    k8s.add_volume(
        "data", "1Gi", provisioned, storageClassName="files", persistentVolumeReclaimPolicy="Delete"
    )
    args = {"name": "files", "parameters": {"archiveOnDelete": "false"}, "replace": True}
    assert (
        k8s.run("storage_class", check=True, **args)["diff"]
        == k8s.run("storage_class", **args)["diff"]
    )
    assert k8s.classes.names() == ["files"]


def test_a_class_that_vanishes_just_before_its_deletion_is_made_from_the_backup(k8s):
    """As when the run whose lock was taken over had sent its own deletion, and then died."""
    k8s.add_class("fast", parameters=PARAMETERS, mountOptions=["hard"])

    def delete_it_first(exchange):
        if exchange.seen.method == "DELETE" and "backup" not in exchange.seen.path:
            k8s.classes.delete("fast")
        exchange.forward()

    with Interceptor(k8s.authority, delete_it_first) as proxy:
        environment = k8s.connection | proxy.variables
        k8s.run("storage_class", environment=environment, name="fast", parameters={}, replace=True)
    assert (k8s.classes.names(), k8s.classes.get("fast")["mountOptions"]) == (["fast"], ["hard"])
