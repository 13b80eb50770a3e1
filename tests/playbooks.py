"""Playbooks for the tests to run."""

import json


def play(folder, **keywords):
    path = folder / "playbook.yml"
    path.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, **keywords}]))
    return path


def role_play(folder, role, options, **keywords):
    variables = {f"{role}_{name}": value for name, value in options.items()}
    return play(folder, vars=variables, roles=[f"slipway.infra.{role}"], **keywords)


def results(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.results
