"""A role's defaults are for what it creates. They are never laid over what exists."""

import pytest
import yaml

from ..playbooks import results, role_play
from .test_conformance import ROOT
from .unusual import UNUSUAL


@pytest.mark.parametrize("role", [role for role, it in UNUSUAL.items() if it.site])
def test_a_run_with_only_the_required_variables_changes_nothing(role, ansible, request):
    case = UNUSUAL[role]
    site = request.getfixturevalue(case.site)
    case.prepare(site)
    required = case.required(site) if callable(case.required) else case.required

    def changes(variables):
        process = ansible.play(role_play(site.folder, role, variables), "--diff", **site.connection)
        return [result for result in results(process) if result["changed"]]

    assert changes(required | case.variables)
    with site.requests() as so_far:
        assert changes(required) == []
        assert so_far()
        assert [sent for sent in so_far() if sent.is_write] == []


@pytest.mark.parametrize("role", sorted(path.name for path in (ROOT / "roles").iterdir()))
def test_every_default_of_every_role_is_departed_from(role):
    spec = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())
    options = spec["argument_specs"]["main"]["options"]
    defaults = {
        name.removeprefix(f"{role}_"): option.get("default")
        for name, option in options.items()
        if "default" in option or "applies only to what is being" in " ".join(option["description"])
    }
    case = UNUSUAL[role]
    departed = {name for name, it in case.variables.items() if it != defaults.get(name)}
    exempt = {*case.not_stored.split(), "state", "wait", "wait_timeout"}
    assert set(defaults) - departed - exempt == set()
