"""The rules that every module and role keeps."""

import ast
import json
from pathlib import Path

import pytest
import yaml

from ..playbooks import role_play
from .cases import CASES
from .results import diffs, filled_in

ROOT = Path(__file__).parents[2]
TYPES = {"str": str, "bool": bool, "int": int, "float": float, "list": list, "dict": dict}


def documentation(module, section):
    for statement in ast.parse((ROOT / f"plugins/modules/{module}.py").read_text()).body:
        if isinstance(statement, ast.Assign) and statement.targets[0].id == section:
            return yaml.safe_load(statement.value.value)
    raise AssertionError(f"{module} has no {section}")


def assert_documented(returned, documented):
    for name, value in returned.items():
        kind = documented[name]["type"]
        assert value is None or kind == "raw" or type(value) is TYPES[kind], name
        if value and "contains" in documented[name]:
            for item in value if isinstance(value, list) else [value]:
                assert_documented(item, documented[name]["contains"])


def run_module(case, site, args, check):
    run = site.start(case.name, check=check, _ansible_verbosity=4, **args)
    result = run.succeeds()
    common = ("changed", "diff", "msg", "warnings")
    own = {name: value for name, value in result.items() if name not in common}
    assert own
    assert_documented(own, documentation(case.name, "RETURN"))
    return [result], json.dumps(result) + run.log


def run_role(case, site, args, check, ansible):
    flags = ["--diff", "-vvvv", *(["--check"] if check else [])]
    process = ansible.play(role_play(site.folder, case.name, args), *flags, **site.connection)
    assert process.returncode == 0, process.stdout
    return process.results, process.stdout + process.stderr


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rules_hold(case, request):
    site = request.getfixturevalue(case.site)
    args = case.prepared(site)

    def run(check):
        """Returns whether it changed anything, the diff, and whether it sent a write."""
        with site.requests() as so_far:
            if case.is_role:
                ansible = request.getfixturevalue("ansible")
                results, printed = run_role(case, site, args, check, ansible)
            else:
                results, printed = run_module(case, site, args, check)
            assert so_far(), "the server's log does not show the module's requests"
            wrote = any(sent.is_write for sent in so_far())
        assert [secret for secret in site.secrets if secret in printed] == []
        diff = diffs(results)
        if case.is_side_by_side:
            diff.sort(key=lambda entry: entry["after_header"])
        return any(result["changed"] for result in results), diff, wrote

    predicted = run(check=True)
    changed, diff, wrote = run(check=False)
    assert changed == bool(diff) == case.changes
    assert wrote == (case.changes if case.writes is None else case.writes)
    assert filled_in(predicted, (changed, diff, False)) == (changed, diff, False)
    # `verify` makes and removes a scratch object at every real run.
    assert run(check=False) == (False, [], args.get("verify", False))
    assert run(check=True) == (False, [], False)


def test_every_module_and_role_has_a_case():
    modules = {(path.stem, False) for path in (ROOT / "plugins/modules").glob("*.py")}
    roles = {(path.name, True) for path in (ROOT / "roles").iterdir()}
    # These change a host, and are held to the same rules in tests/bastion.
    roles -= {("ocp_bastion", True), ("ocp_install", True)}
    # A role's plan is run by that role alone.
    modules = {it for it in modules if not it[0].endswith("_plan")}
    assert modules | roles <= {(case.name, case.is_role) for case in CASES}
