"""What a user is told about arguments that are wrong."""

import pytest
import yaml

from ..binaries import Run


def test_every_fault_comes_at_once_with_its_path():
    claims = [{"name": "a", "size": "10GB"}, {"name": "B", "access_modes": ["RWY"]}, {}]
    args = {"claims": claims, "storageClass": "fast", "wait": "perhaps", "labels": {"a b": "c"}}
    faults = Run("pvc", args, {}).fails("10Gi", "storage_class")["msg"].splitlines()
    assert sorted(fault.split(":")[0] for fault in faults) == [
        "claims[0].size",
        "claims[1].access_modes[0]",
        "claims[1].name",
        "claims[2].name",
        "labels",
        "storageClass",
        "wait",
    ]


def test_a_rule_across_options_is_given_in_words():
    Run("pvc", {}, {}).fails("Give exactly one of name and claims.")


def test_a_float_in_a_label_is_warned_about():
    result = Run("examples/echo", {"labels": {"version": 1.10}}, {}).succeeds()
    assert result["arguments"]["labels"] == {"version": "1.1"}
    assert "labels.version" in result["warnings"][0]


def test_a_panic_is_a_failed_result_without_the_secret():
    run = Run("examples/echo", {"password": "hunter2", "_ansible_verbosity": 4}, {})
    run.fails("a bug of its own", "the password is ********")
    assert "hunter2" not in run.log


def test_a_secret_of_the_wrong_type_is_not_quoted():
    result = Run("pvc", {"name": "a", "api_key": ["hunter2"]}, {}).fails("api_key")
    assert "hunter2" not in result["msg"]


@pytest.mark.parametrize(
    ("module", "path"),
    [
        ("storage_class", "parameters.mountPermissions"),
        ("storage_class", "parameters.directoryPerms"),
        ("persistent_volume", "csi.volume_attributes.unixPermissions"),
        ("pvc", "annotations.dir-mode"),
        ("pvc", "labels.permissions"),
    ],
)
def test_an_unquoted_octal_mode_is_refused(module, path):
    args = yaml.safe_load("0770")
    for key in reversed(path.split(".")):
        args = {key: args}
    Run(module, {"name": "a"} | args, {}).fails(f"{path}: ", 'Quote the mode, as in "0770"')


def test_a_number_that_was_not_an_octal_mode_becomes_text():
    labels = {"mountPermissions": 777, "directoryPerms": 0, "unixPermissions": "0770", "iops": 504}
    result = Run("examples/echo", {"labels": labels}, {}).succeeds()
    assert result["arguments"]["labels"] == {key: str(value) for key, value in labels.items()}
