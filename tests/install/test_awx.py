"""Each role's playbook as a job template, with its survey and AWX's credentials."""

import contextlib
import json
import re
import runpy
import subprocess
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from scripts.pack import ROOT

from ..bed.ibm.records import CRN
from ..bed.ibm.server import API_KEY
from ..bed.programs import program
from ..gke.site import PROJECT, REGION
from ..magnum.project import TEMPLATE
from ..nfs.site import EXTERNAL
from ..powervs.site import KEY

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
JOB = Path(__file__).parents[1] / "bed/awx_job.py"
VOLUMES = """
disk:\r
  size: 1Gi\r
  access_modes: [RWX]\r
  annotations: {note: "{{ 6 * 7 }}"}\r
  nfs: {server: files.example.com, path: /exports}\r
"""


def questions(role):
    survey = json.loads((ROOT / f"galaxy/surveys/{role}.json").read_text())
    return {question["question_name"]: question for question in survey["spec"]}


class UnsafeDumper(yaml.SafeDumper):
    """As AWX's `safe_dump`, it tags all text, which leaves its quotes to say that it is text."""


UnsafeDumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))


def extra_variables(role, answers):
    """As AWX writes them: blank text is passed on, and no text is a template."""
    asked = questions(role)
    blanks = {name: "" for name, it in asked.items() if it["type"] in ("text", "textarea")}
    variables = {asked[name]["variable"]: it for name, it in (blanks | answers).items()}
    return yaml.dump(variables, Dumper=UnsafeDumper)


@contextlib.contextmanager
def job(ansible, folder, role, credential, answers, inventory=None, flags=""):
    """Gives the job's events as they arrive. The project is the one in docs/awx.md."""
    for part in ("project", "env"):
        (folder / part).mkdir(exist_ok=True)
    playbook = [{"ansible.builtin.import_playbook": f"slipway.infra.{role}"}]
    (folder / "project/site.yml").write_text(json.dumps(playbook))
    if answers is not None:
        (folder / "env/extravars").write_text(extra_variables(role, answers))
    settings = {"folder": str(folder), "playbook": "site.yml", "cmdline": flags}
    settings["inventory"] = {"all": {"vars": inventory or {}}}
    path = {"PATH": f"{ansible.programs}:{ansible.environment['PATH']}"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [program("python", "ecosystem"), "-P", JOB]
    with subprocess.Popen(command, env=ansible.environment | path, **pipes) as process:
        with process.stdin:
            json.dump(settings | credential, process.stdin)
        yield map(json.loads, process.stdout)


def artifacts(events):
    events = list(events)
    stats = [it["event_data"] for it in events if it["event"] == "playbook_on_stats"]
    assert [it["failures"] for it in stats] == [{}], "\n".join(it["stdout"] for it in events)
    return stats[0]["artifact_data"]


def launch(*args, **more):
    with job(*args, **more) as events:
        return artifacts(events)


def bearer_token(k8s):
    inputs = {
        "host": k8s.cluster.url,
        "bearer_token": k8s.cluster.tokens["operator"],
        "verify_ssl": True,
        "ssl_ca_cert": k8s.authority.certificate.read_text(),
    }
    return {"credential_type": "kubernetes_bearer_token", "inputs": inputs}


def openstack(magnum):
    inputs = {
        "host": magnum.auth["auth_url"],
        "username": magnum.auth["username"],
        "password": magnum.auth["password"],
        "project": magnum.auth["project_name"],
        "domain": "Default",
    }
    return {"credential_type": "openstack", "inputs": inputs}


CONNECTIONS = {
    "gke_multitenant": "gcp",
    "magnum_cluster": "openstack",
    "nfs_provisioner": "k8s",
    "ocp_powervs": "powervs",
    "static_volumes": "k8s",
}


def connection_options(group):
    if not group:
        return []
    fragment = runpy.run_path(ROOT / f"plugins/doc_fragments/{group}.py")["ModuleDocFragment"]
    options = yaml.safe_load(fragment.DOCUMENTATION)["options"]
    return [it for name, option in options.items() for it in [name, *option.get("aliases", [])]]


@pytest.mark.parametrize("role", ROLES)
def test_a_survey_asks_for_every_variable_but_the_connections(role):
    spec = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())
    connection = {f"{role}_{name}" for name in connection_options(CONNECTIONS.get(role))}
    wanted = {
        f"survey_{name}": option.get("required", False)
        for name, option in spec["argument_specs"]["main"]["options"].items()
        if name not in connection
    }
    assert {it["variable"]: it["required"] for it in questions(role).values()} == wanted
    for name, it in questions(role).items():
        option = spec["argument_specs"]["main"]["options"][f"{role}_{name}"]
        assert (it["type"] == "password") == option.get("no_log", False), name
    assert (ROOT / f"playbooks/{role}.yml").is_file()


def test_static_volumes_takes_answers_as_text_and_publishes_its_claims(each_ansible, k8s):
    template = (each_ansible, k8s.folder, "static_volumes", bearer_token(k8s))
    answers = {"namespace": k8s.namespace, "volumes": VOLUMES, "wait": "true", "wait_timeout": 60}
    (claim,) = launch(*template, answers)["slipway_static_volumes"]["claims"]
    assert (claim["name"], claim["phase"]) == ("disk", "Bound")
    assert k8s.volumes.get("disk")["metadata"]["annotations"]["note"] == "{{ 6 * 7 }}"
    gone = launch(*template, answers | {"state": "absent"})
    assert (gone, k8s.volumes.names()) == ({"slipway_static_volumes": {"claims": []}}, [])


def test_storage_report_prints_and_publishes_its_findings(ansible, k8s):
    k8s.add_class("usual", default=True)
    k8s.add_bound_claim("forgotten")
    inventory = {"storage_report_namespace": k8s.namespace}
    with job(ansible, k8s.folder, "storage_report", bearer_token(k8s), None, inventory) as stream:
        events = list(stream)
    report = artifacts(events)["slipway_storage_report"]
    (finding,) = report["findings"]
    assert (finding["kind"], finding["name"]) == ("unused_claim", "forgotten")
    assert report["not_checked"] == []
    assert finding["advice"] in "".join(it["stdout"] for it in events)


def test_a_blank_answer_leaves_the_inventory_and_a_given_one_beats_it(each_ansible, nfs):
    inventory = {f"nfs_provisioner_{name}": it for name, it in nfs.task(EXTERNAL).items()}
    answers = {"external_path": "/exports/b", "default_class": "false", "storage_class_name": "1a3"}
    answers["mount_options"] = "nfsvers=4.1\r\nhard, noatime\r\n"
    template = (each_ansible, nfs.folder, "nfs_provisioner", bearer_token(nfs), answers, inventory)
    assert launch(*template)["slipway_nfs_provisioner"] == {
        "mode": "external",
        "server": EXTERNAL["external_server"],
        "path": "/exports/b",
        "storage_class_name": "1a3",
    }
    assert nfs.classes.get("1a3")["mountOptions"] == ["nfsvers=4.1", "hard", "noatime"]
    assert launch(*template[:4], {"state": "absent", "storage_class_name": "1a3"}, inventory)
    assert nfs.made() == set()


@pytest.fixture(scope="module")
def awx_ansible(ansible_from):
    """The newest core that the execution environment allows."""
    return ansible_from("mitogen")


def test_the_execution_environments_core_keeps_answers_as_text(awx_ansible, ansible, nfs):
    definition = yaml.safe_load((ROOT / "galaxy/execution-environment.yml").read_text())
    allowed = Requirement(definition["dependencies"]["ansible_core"]["package_pip"]).specifier
    assert [core_version(it) in allowed for it in (awx_ansible, ansible)] == [True, False]

    inventory = {f"nfs_provisioner_{name}": it for name, it in nfs.task(EXTERNAL).items()}
    answers = {"storage_class_name": "0123", "mount_options": "1.30"}
    launch(awx_ansible, nfs.folder, "nfs_provisioner", bearer_token(nfs), answers, inventory)
    assert nfs.classes.get("0123")["mountOptions"] == ["1.30"]


def core_version(ansible):
    return re.search(r"core (.+)\]", ansible.run("ansible", "--version").stdout)[1]


@pytest.mark.parametrize(
    ("tools", "answer"), [("bed", "0123"), ("newest-ansible", "1.30"), ("mitogen", "no")]
)
def test_text_that_would_arrive_as_anything_else_is_refused(ansible_from, k8s, tools, answer):
    template = (ansible_from(tools), k8s.folder, "static_volumes", bearer_token(k8s))
    answers = {"namespace": answer, "volumes": VOLUMES, "state": "absent"}
    with k8s.requests() as so_far, job(*template, answers) as events:
        assert "The answer for static_volumes_namespace" in "".join(it["stdout"] for it in events)
        assert so_far() == []


@pytest.mark.parametrize(
    ("inventory", "saying"),
    [({}, "is not verified"), ({"static_volumes_validate_certs": True}, "TLS")],
    ids=["warns", "verifies-if-told"],
)
def test_a_credential_without_an_authority(ansible, k8s, inventory, saying):
    """AWX then turns verification off. The bed's authority is not among the system's."""
    credential = bearer_token(k8s)
    credential["inputs"]["ssl_ca_cert"] = ""
    answers = {"namespace": k8s.namespace, "volumes": VOLUMES}
    with job(ansible, k8s.folder, "static_volumes", credential, answers, inventory) as events:
        assert saying in "".join(it["stdout"] for it in events)


def test_magnum_cluster_runs_as_a_check_a_build_and_a_removal(ansible, magnum):
    template = (ansible, magnum.folder, "magnum_cluster", openstack(magnum))
    answers = {"name": "shop", "template": json.dumps(TEMPLATE), "node_count": 2}
    predicted = launch(*template, answers, flags="--check")["slipway_magnum_cluster"]["cluster"]
    assert (predicted["name"], magnum.clusters()) == ("shop", [])
    cluster = launch(*template, answers)["slipway_magnum_cluster"]["cluster"]
    assert (cluster["id"], cluster["node_count"]) == (magnum.cluster()["uuid"], 2)
    gone = launch(*template, answers | {"state": "absent"})
    assert (gone, magnum.clusters()) == ({"slipway_magnum_cluster": {"cluster": None}}, [])


def test_gke_multitenant_signs_in_with_awxs_credential_and_publishes_its_fleet(ansible, gke):
    inputs = {"username": gke.key["client_email"], "ssh_key_data": gke.key["private_key"]}
    credential = {"credential_type": "gce", "inputs": inputs | {"project": "elsewhere"}}
    inventory = {
        "gke_multitenant_project": PROJECT,
        "gke_multitenant_api_endpoint": gke.endpoint["GCP_API_ENDPOINT"],
    }
    answers = {"clusters": f"shop:\r\n  location: {REGION}", "nodepools": "shop: {web: {}}"}
    template = (ansible, gke.folder, "gke_multitenant", credential)
    fleet = launch(*template, answers, inventory)["slipway_gke_multitenant"]
    assert fleet["project"]["id"] == PROJECT
    assert [it["status"] for it in fleet["clusters"] + fleet["node_pools"]] == ["RUNNING"] * 2
    answers |= {"state": "absent", "deletion_protection": "false"}
    gone = launch(*template, answers, inventory)["slipway_gke_multitenant"]
    assert (gone["clusters"], gke.container.clusters) == ([], {})


def test_ocp_powervs_signs_in_with_our_credential_type_and_publishes_its_cluster(ansible, powervs):
    definition = json.loads((ROOT / "galaxy/credential_types/powervs.json").read_text())
    credential = {"credential_type": definition, "inputs": {"api_key": API_KEY, "workspace": CRN}}
    inventory = {f"ocp_powervs_{it}_endpoint": powervs.server.url for it in ("api", "iam")}
    answers = {"cluster_id": "A1", "public_key": KEY, "worker": "count: 0", "volume_size": 20}
    answers |= {"dns_forwarders": "192.0.2.1; 192.0.2.2", "rhcos_image_name": "rhcos-4.20"}
    template = (ansible, powervs.folder, "ocp_powervs", credential, answers, inventory)
    cluster = launch(*template)["slipway_ocp_powervs"]["cluster"]
    assert (cluster["id"], len(cluster["nodes"])) == ("test-ocp-a1", 4)
    assert cluster["dns_forwarders"] == ["192.0.2.1", "192.0.2.2"]


def test_progress_arrives_while_the_wait_is_running(each_ansible, k8s):
    """The claim cannot be made until the test has seen the progress."""
    k8s.add_claim("disk", metadata={"finalizers": ["example.com/backup"]})
    k8s.claims.delete("disk")
    answers = {"namespace": k8s.namespace, "volumes": VOLUMES, "wait_timeout": 60}
    with job(each_ansible, k8s.folder, "static_volumes", bearer_token(k8s), answers) as events:
        assert any("[localhost] waiting" in event["stdout"] for event in events)
        k8s.claims.purge("disk")
        assert artifacts(events)["slipway_static_volumes"]["claims"][0]["phase"] == "Bound"
