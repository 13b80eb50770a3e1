"""The installed collection under Ansible itself."""

import json
import shutil
import sys

import pytest

from ..bed.processes import until
from ..binaries import built
from ..playbooks import play, results, role_play
from .test_command_line import MODULES

CLAIM = {"name": "data", "size": "1Gi", "wait": False}
TASK = {"slipway.infra.pvc": CLAIM}
ASYNC = {"async": 60, "poll": 1, "vars": {"ansible_python_interpreter": sys.executable}}


@pytest.fixture
def ansible(each_ansible):
    return each_ansible


def test_an_ad_hoc_command_works(ansible, k8s):
    words = ["localhost", "-m", "slipway.infra.pvc", "-a", "name=x size=1Gi wait=no"]
    assert "localhost | CHANGED" in ansible.run("ansible", *words, **k8s.connection).stdout
    assert "localhost | SUCCESS" in ansible.run("ansible", *words, **k8s.connection).stdout
    assert k8s.claims.names() == ["x"]


def test_ansible_doc_shows_every_module_and_role(ansible):
    names = [f"slipway.infra.{module}" for module in MODULES]
    listed = ansible.run("ansible-doc", "--list", "--json", "slipway.infra")
    assert sorted(json.loads(listed.stdout)) == names
    shown = ansible.run("ansible-doc", *names, ANSIBLE_NOCOLOR="true")
    assert (shown.returncode, shown.stderr) == (0, "")
    for section in ("OPTIONS (", "ATTRIBUTES", "EXAMPLES", "RETURN VALUES"):
        assert shown.stdout.count(section) == len(names)
    role = ansible.run("ansible-doc", "--type", "role", "slipway.infra.static_volumes")
    assert "static_volumes_volumes" in role.stdout


def test_a_modules_own_binary_works_alone_in_library(ansible, k8s):
    (k8s.folder / "library").mkdir()
    shutil.copy(built("pvc"), k8s.folder / "library")
    playbook = play(k8s.folder, tasks=[{"pvc": CLAIM}, {"pvc": CLAIM}])
    process = ansible.play(playbook, ANSIBLE_COLLECTIONS_PATH="/nonexistent", **k8s.connection)
    assert [result["changed"] for result in results(process)] == [True, False]


def test_our_own_playbooks_take_a_relative_path_from_the_working_folder(ansible, k8s):
    variables = {"static_volumes_namespace": k8s.namespace, "static_volumes_volumes": {}}
    words = ["slipway.infra.static_volumes", f"--extra-vars={json.dumps(variables)}"]
    assert results(ansible.play(*words, cwd=k8s.folder, KUBECONFIG="kubeconfig"))


def test_a_binary_that_cannot_run_in_place_runs_from_the_cache(ansible_in, k8s):
    own = ansible_in(k8s.folder)
    (binary,) = own.collection.glob("libexec/*/slipway-*")
    binary.chmod(0o644)
    environment = k8s.connection | {"SLIPWAY_CACHE": str(k8s.folder / "cache")}
    assert results(own.play(play(k8s.folder, tasks=[TASK]), **environment))[0]["changed"]


def test_become_wraps_the_binary(ansible, k8s):
    """The stand-in for sudo is all that knows where the cluster is."""
    sudo = k8s.folder / "sudo"
    sudo.write_text(f'#!/bin/sh\nfor last; do :; done\nKUBECONFIG={k8s.kubeconfig} sh -c "$last"\n')
    sudo.chmod(0o755)
    playbook = play(k8s.folder, tasks=[TASK], become=True, become_exe=str(sudo))
    assert results(ansible.play(playbook, ANSIBLE_BECOME_ALLOW_SAME_USER="true"))[0]["changed"]


def test_async_returns_the_modules_result(ansible, k8s):
    playbook = play(k8s.folder, tasks=[TASK | ASYNC])
    (result,) = results(ansible.play(playbook, **k8s.connection))
    assert result["ansible_job_id"]
    assert result["pvc"]["name"] == "data"


def test_the_action_group_reaches_a_role_with_a_path_beside_the_playbook(ansible, k8s):
    defaults = {"group/slipway.infra.k8s": {"kubeconfig": "kubeconfig"}}
    options = {"namespace": k8s.namespace, "volumes": {}}
    assert results(
        ansible.play(role_play(k8s.folder, "static_volumes", options, module_defaults=defaults))
    )


@pytest.mark.parametrize("keywords", [{}, ASYNC], ids=["in-place", "async"])
def test_omit_leaves_out_an_option_a_key_or_an_element(ansible, k8s, keywords):
    omitted = {
        "storage_class": "{{ omit }}",
        "labels": {"kept": "yes", "left-out": "{{ omit }}"},
        "access_modes": ["ReadWriteMany", "{{ omit }}"],
    }
    playbook = play(k8s.folder, tasks=[{"slipway.infra.pvc": CLAIM | omitted} | keywords])
    assert results(ansible.play(playbook, **k8s.connection))
    claim = k8s.claims.get("data")
    assert "storageClassName" not in claim["spec"]
    assert claim["spec"]["accessModes"] == ["ReadWriteMany"]
    assert claim["metadata"]["labels"].keys() & omitted["labels"].keys() == {"kept"}


@pytest.mark.parametrize("keywords", [{}, ASYNC], ids=["in-place", "async"])
def test_a_vaulted_token_is_used_and_never_shown(ansible, k8s, keywords):
    token, password = k8s.cluster.tokens["operator"], k8s.folder / "password"
    password.write_text("password")
    vault = ["--vault-password-file", password]
    secrets = k8s.folder / "secrets.yml"
    secrets.write_text(
        ansible.run("ansible-vault", "encrypt_string", *vault, "-n", "token", token).stdout
    )
    args = CLAIM | {"host": k8s.cluster.url, "api_key": "{{ token }}", "validate_certs": False}
    task = {"slipway.infra.pvc": args} | keywords
    playbook = play(k8s.folder, tasks=[task], vars_files=[str(secrets)])
    process = ansible.play(playbook, "-vvvv", *vault)
    assert results(process)[0]["changed"]
    # A job's log comes with its result. In place it is live.
    assert "POST /api/v1" in (process.stdout + process.stderr if keywords else process.stderr)
    assert token not in process.stdout + process.stderr


def test_a_failure_fails_the_task_after_its_progress(ansible, k8s):
    k8s.add_class("fast")
    args = CLAIM | {"storage_class": "fast", "wait": True, "wait_timeout": 4}
    process = ansible.play(play(k8s.folder, tasks=[{"slipway.infra.pvc": args}]), **k8s.connection)
    assert "[localhost] waiting" in process.stderr
    (result,) = process.results
    assert (result["failed"], result["changed"]) == (True, True)
    assert "wait_timeout" in result["msg"]


def test_a_tasks_timeout_stops_the_binary(ansible, k8s):
    k8s.add_claim("data", metadata={"finalizers": ["example.com/backup"]})
    k8s.claims.delete("data")
    process = ansible.play(play(k8s.folder, tasks=[TASK | {"timeout": 2}]), **k8s.connection)
    assert process.results[0]["failed"]
    k8s.claims.purge("data")
    with pytest.raises(AssertionError):
        until(lambda: k8s.claims.get("data"), "a write after the task has ended", seconds=1)


def test_text_from_the_cluster_is_not_a_template(ansible, k8s):
    k8s.add_class("fast", parameters={"path": "{{ 6 * 7 }}"})
    tasks = [
        {"slipway.infra.storage_class": {"name": "fast"}, "register": "fast"},
        {"debug": {"msg": "{{ fast.storage_class.parameters.path }}"}},
    ]
    shown = results(ansible.play(play(k8s.folder, tasks=tasks), **k8s.connection))[-1]
    assert shown["msg"] == "{{ 6 * 7 }}"
