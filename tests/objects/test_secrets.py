"""A Secret's values show nowhere, whatever the server quotes."""

import base64
import json

import pytest

from .manifests import secret
from .site import PASSWORD

OTHER = "only-on-the-server"
SPELLINGS = [
    it for text in (PASSWORD, OTHER) for it in (text, base64.b64encode(text.encode()).decode())
]
GOOD = secret("db", stringData={"password": PASSWORD})
TASKS = {
    "patch": (False, {"definition": GOOD}),
    "apply": (False, {"definition": GOOD, "apply": True}),
    "replace": (False, {"definition": GOOD, "force": True}),
    "create": (False, {"definition": GOOD | {"metadata": {"name": "new"}}, "apply": True}),
    "new-namespace": (None, {"definition": GOOD, "namespace": "nowhere"}),
    "delete": (False, {"definition": GOOD, "state": "absent"}),
    "wrong-type": (True, {"definition": secret("db", stringData={"a": PASSWORD, "b": 1})}),
    "not-base64": (True, {"definition": secret("db", data={"a": PASSWORD})}),
    "merge": (True, {"definition": GOOD | {"type": 1}, "merge_type": ["merge"]}),
    "strict": (True, {"definition": GOOD | {"colour": 1}, "validate": {"fail_on_error": True}}),
    "server-side": (
        True,
        {
            "definition": secret("db", stringData={"a": [PASSWORD]}),
            "apply": True,
            "server_side_apply": {"field_manager": "a"},
        },
    ),
    "tolerated": (False, {"definition": [GOOD | {"type": 1}, GOOD], "continue_on_error": True}),
    "text": (True, {"definition": f"kind: Secret\nstringData:\n  a: {PASSWORD}: b\n"}),
    "misspelt": (False, {"definition": secret("new", stringdata={"a": PASSWORD})}),
    "wrong-group": (None, {"definition": GOOD | {"apiVersion": "core/v1"}}),
    "not-a-dictionary": (True, {"definition": PASSWORD}),
}


def assert_discreet(run, fails):
    result = run.result()
    assert fails in (None, result.get("failed", False)), result
    assert [it for it in SPELLINGS if it in json.dumps(result) + run.log] == []


@pytest.mark.parametrize("name", TASKS)
def test_k8s_shows_no_value(objects, name):
    fails, task = TASKS[name]
    objects.apply(secret("db", stringData={"other": OTHER}), apply=True)
    for check in (True, False):
        args = {"namespace": objects.namespace, "_ansible_verbosity": 4} | task
        assert_discreet(objects.start("k8s", check=check, **args), fails)


@pytest.mark.parametrize(("path", "fails"), [("/stringData", False), ("/data", True)])
def test_k8s_json_patch_shows_no_value(objects, path, fails):
    objects.apply(secret("db", stringData={"other": OTHER}), apply=True)
    patch = [{"op": "add", "path": path, "value": {"a": PASSWORD}}]
    task = {"kind": "Secret", "name": "db", "namespace": objects.namespace, "patch": patch}
    assert_discreet(objects.start("k8s_json_patch", **task), fails)


def test_the_diff_says_which_key_changed_and_k8s_info_returns_it(objects):
    objects.apply(secret("db", stringData={"password": "old", "user": "shop"}))
    diff = objects.apply(GOOD)["diff"]
    assert (diff["before"], diff["after"]) == tuple(
        {"data": {"password": f"******** ({it})"}} for it in ("before", "after")
    )
    (found,) = objects.run("k8s_info", kind="Secret", name="db", namespace=objects.namespace)[
        "resources"
    ]
    assert base64.b64decode(found["data"]["password"]).decode() == PASSWORD


def test_a_password_in_a_volumes_mount_options_is_masked(objects):
    objects.add_volume("share")
    volume = {"spec": {"mountOptions": [f"password={PASSWORD}"]}}
    assert_discreet(objects.applying(volume, kind="PersistentVolume", name="share"), False)
