import copy

import pytest

from ..bed.google.projects import AGENTS, CONTAINER
from .site import BILLING, CLUSTER, HOST, PROJECT

NEW = {"name": "new-project", "billing_account_id": BILLING}
ATTACHED = {"name": PROJECT, "vpc_host_project": HOST}
NETWORK_USER, AGENT_USER = "roles/compute.networkUser", "roles/container.hostServiceAgentUser"
APIS, GKE = (agent.format(1001) for agent in AGENTS.values())


def test_a_new_project_is_ready_for_a_cluster_on_the_shared_vpc(gke):
    task = NEW | {"folder_id": 12, "labels": {"a": "b"}, "vpc_host_project": HOST}
    assert gke.writes("gcp_project", **task, services=["DNS"]) == [
        "projects.create",
        "projects.updateBillingInfo",
        "services.batchEnable",
        "projects.enableXpnResource",
        "projects.setIamPolicy",
    ]
    project = gke.projects.all["new-project"]
    assert (project.fields["parent"], project.fields["labels"]["a"]) == ("folders/12", "b")
    assert (project.billing, project.host) == (f"billingAccounts/{BILLING}", HOST)
    assert {"dns.googleapis.com", CONTAINER} <= set(project.services)
    returned = gke.run("gcp_project", **task)["project"]
    assert f"serviceAccount:{returned['gke_service_agent']}" == AGENTS[CONTAINER].format(1003)
    gke.run("gke_cluster", **CLUSTER, project="new-project", network_project=HOST, vpc="spoke")


def test_a_project_is_moved_renamed_and_billed_anew_and_loses_no_api(gke):
    project = gke.projects.all[PROJECT]
    project.fields["labels"], services = {"theirs": "yes"}, set(project.services)
    task = {"folder_id": "organizations/7", "display_name": "Shop", "labels": {"a": "b"}}
    task |= {"name": PROJECT, "billing_account_id": "billingAccounts/aaaaaa-bbbbbb-cccccc"}
    sent = gke.writes("gcp_project", **task, services=["compute"])
    assert sent == ["projects.move", "projects.patch", "projects.updateBillingInfo"]
    assert (project.fields["parent"], project.fields["displayName"]) == ("organizations/7", "Shop")
    assert (project.billing[-6:], set(project.services)) == ("CCCCCC", services)
    gke.writes("gcp_project", name=PROJECT, labels={})
    assert (project.fields["labels"], project.fields["displayName"]) == ({"theirs": "yes"}, "Shop")


def test_more_apis_than_one_request_takes(gke):
    services = [f"api{number}" for number in range(21)]
    sent = gke.writes("gcp_project", name=PROJECT, services=services)
    assert sent == ["services.batchEnable", "services.enable"]


def test_a_write_is_not_repeated_while_reads_lag_behind_it(gke):
    gke.google.stale["projects.getBillingInfo"] = [{}] * 6
    assert gke.writes("gcp_project", **NEW) == ["projects.create", "projects.updateBillingInfo"]


def test_a_cluster_waits_for_a_grant_to_have_effect(gke):
    gke.projects.all[PROJECT].host = HOST
    task = CLUSTER | {"network_project": HOST, "vpc": "spoke", "wait_timeout": 1}
    gke.start("gke_cluster", **task).fails("wait_timeout", "gcp_project adds the grants")


def test_grants_leave_other_bindings_their_conditions_and_a_late_change(gke):
    host, condition = gke.projects.all[HOST], {"title": "Until May", "expression": "false"}
    theirs = [
        {"role": NETWORK_USER, "members": [GKE], "condition": condition},
        {"role": NETWORK_USER, "members": ["group:net@example.com"]},
    ]
    late, audit = {"role": "roles/viewer", "members": ["group:all@example.com"]}, [{"service": "a"}]
    host.bindings, host.audit = copy.deepcopy(theirs), audit

    def meddle(call):
        if call.name == "projects.setIamPolicy" and late not in host.bindings:
            host.bindings.append(late)

    gke.google.before = meddle
    assert gke.writes("gcp_project", **ATTACHED).count("projects.setIamPolicy") == 2
    theirs[1]["members"] += [GKE, APIS]
    assert host.bindings == [*theirs, late, {"role": AGENT_USER, "members": [GKE]}]
    assert host.audit == audit


def test_a_service_agent_that_iam_has_yet_to_hear_of_is_waited_for(gke):
    gke.projects.unheard_of.add(GKE)
    gke.start("gcp_project", **ATTACHED, wait_timeout=1).fails(
        "wait_timeout", "does not exist", changed=True
    )


def test_an_id_that_someone_else_has_is_explained(gke):
    gke.projects.taken.add("new-project")
    gke.start("gcp_project", **NEW, wait_timeout=1).fails("unique among all of Google's customers")


@pytest.mark.parametrize("kind", ["CREATE_PROJECT", "ENABLE_SERVICES", "ATTACH"])
def test_a_failed_operation_fails_the_task(gke, kind):
    gke.operations.failures[kind] = "A policy forbids it"
    gke.start("gcp_project", **NEW, vpc_host_project=HOST).fails("policy forbids it", changed=True)


def test_a_project_without_billing_gets_googles_reason(gke):
    task = {"name": "new-project", "services": ["container"], "wait_timeout": 2}
    gke.start("gcp_project", **task).fails("wait_timeout", "Billing must be enabled", changed=True)


def test_nothing_is_deleted_or_detached(gke):
    gke.refuses("gcp_project", "never deletes a project", name=PROJECT, state="absent")
    gke.projects.all[PROJECT].host = "old-network"
    gke.refuses("gcp_project", f"from old-network to {HOST}", **ATTACHED)
    gke.projects.all[PROJECT].fields["state"] = "DELETE_REQUESTED"
    gke.refuses("gcp_project", "gcloud projects undelete", name=PROJECT)
