"""A password in mount options reaches the server, and shows nowhere else."""

import json

import pytest

MARK = "Zq7xMarked"
OLD = ["vers=3.0", f"user=me,password={MARK} {MARK}]"]
NEW = ["vers=3.0", f"password={MARK}-new", f"username=me%{MARK}"]


def shown(run):
    return json.dumps(run.result()) + run.log


@pytest.mark.parametrize("module", ["persistent_volume", "storage_class"])
def test_neither_side_of_a_diff_shows_it(k8s, module):
    k8s.add_volume("share", mountOptions=OLD)
    k8s.add_class("share", mountOptions=OLD)
    for check in (True, False):
        run = k8s.start(module, check, name="share", mount_options=NEW, _ansible_verbosity=4)
        result = run.succeeds()
        assert result["diff"]["before"]["mount_options"] == [
            "vers=3.0",
            "user=me,password=********",
        ]
        assert MARK not in json.dumps(result) + run.log
    stored = {
        "persistent_volume": k8s.volumes.get("share")["spec"],
        "storage_class": k8s.classes.get("share"),
    }
    assert stored[module]["mountOptions"] == NEW
    assert not k8s.run(module, name="share", mount_options=NEW)["changed"]
    assert MARK not in shown(k8s.start(module, name="share", state="absent"))


def test_a_refusal_does_not_quote_it(k8s):
    run = k8s.start("storage_class", name="share", mount_options=[f"user=me, password={MARK}"])
    assert MARK not in run.fails("not a valid mount option", "password=********")["msg"]


def test_an_event_that_quotes_it_is_masked(k8s):
    k8s.add_class("fast")
    k8s.add_claim("data", storageClassName="fast")
    k8s.add_event("data", "ProvisioningFailed", f"mount -o password={MARK},ro //a/b failed")
    (warning,) = k8s.start("pvc", check=True, name="data").succeeds()["warnings"]
    assert "mount -o password=********,ro //a/b failed" in warning
