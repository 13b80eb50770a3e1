"""A role's variables mean in all of its tasks what they mean to its caller."""

import pytest
import yaml

from scripts.pack import ROOT

from ..kubernetes.site import NFS
from ..playbooks import play, results

# For each role, a variable that is optional, and that its tasks give a default.
OPTIONAL = {
    "gke_multitenant": "folder_id",
    "magnum_cluster": "site",
    "nfs_provisioner": "kubeconfig",
    "ocp_bastion": "dns_forwarders",
    "ocp_install": "upgrade_version",
    "ocp_powervs": "cluster_id",
    "static_volumes": "context",
}


@pytest.fixture(params=["oldest-ansible", "bed", "newest-ansible"], scope="module")
def every_ansible(request, ansible_from):
    return ansible_from(request.param)


def test_a_variable_that_fails_to_render_fails_every_role(every_ansible, tmp_path):
    """Ansible's own validation would fail first, but a caller can turn that off."""
    assert sorted(OPTIONAL) == sorted(path.name for path in (ROOT / "roles").iterdir())
    misspelt = "{{ misspelt }}"
    cases = [(role, name, misspelt) for role, name in OPTIONAL.items()]
    cases.append(("ocp_install", "cluster", {"nodes": [{"name": misspelt}]}))
    tasks = [
        {
            "block": [
                {
                    "include_role": {"name": f"slipway.infra.{role}", "rolespec_validate": False},
                    "vars": {f"{role}_{name}": value, "static_volumes_volumes": {}},
                }
            ],
            "rescue": [{"meta": "noop"}],
            "vars": {"static_volumes_namespace": "any"},
        }
        for role, name, value in cases
    ]
    process = every_ansible.play(play(tmp_path, tasks=tasks), "--check")
    failures = [it["msg"] for it in results(process) if it["failed"]]
    assert ["'misspelt' is undefined" in it for it in failures] == [True] * len(cases), failures


def test_static_volumes_in_the_callers_loop_keeps_the_callers_item(every_ansible, k8s):
    """No other cluster is known, so a task that lost the kubeconfig would fail."""
    variables = {
        "static_volumes_kubeconfig": "{{ item.kubeconfig }}",
        "static_volumes_state": "{{ item.state }}",
        "static_volumes_namespace": k8s.namespace,
        "static_volumes_volumes": {"disk": {"size": "1Gi", "nfs": NFS}},
    }
    task = {
        "include_role": {"name": "slipway.infra.static_volumes"},
        "vars": variables,
        "loop": [{"kubeconfig": str(k8s.kubeconfig), "state": "present"}],
    }
    assert results(every_ansible.play(play(k8s.folder, tasks=[task])))
    assert k8s.claims.get("disk")["status"]["phase"] == "Bound"


def test_the_surveys_tasks_have_loop_variables_of_their_own():
    """ansible-lint holds the roles to that, but not the playbooks."""
    (survey,) = yaml.safe_load((ROOT / "playbooks/tasks/survey.yml").read_text())
    assert {task["loop_control"]["loop_var"] for task in survey["block"]} == {"__slipway_variable"}
