"""The files that a task names on the controller are found and decrypted."""

import json
import shutil
import sys

import pytest

from ..bed.processes import until
from ..gke.site import PROJECT
from ..playbooks import play, results

ASYNC = {"async": 60, "poll": 1, "vars": {"ansible_python_interpreter": sys.executable}}


def encrypt(ansible, folder, *files):
    """Returns the flag that decrypts them."""
    (folder / "password").write_text("password")
    flag = f"--vault-password-file={folder / 'password'}"
    assert ansible.run("ansible-vault", "encrypt", flag, *files).returncode == 0
    return flag


def info(**args):
    return {"slipway.infra.pvc_info": args}


def test_an_encrypted_kubeconfig_is_found_as_kubernetes_core_finds_it(each_ansible, k8s):
    """Its authority is a path from its own folder, which a decrypted copy would have lost."""
    k8s.add_claim("data")
    files = k8s.folder / "roles/own/files"
    files.mkdir(parents=True)
    config = k8s.cluster.kubeconfig_for(namespace=k8s.namespace)
    config["clusters"][0]["cluster"]["certificate-authority"] = "authority.pem"
    shutil.copy(k8s.authority.certificate, files / "authority.pem")
    (files / "users").write_text(json.dumps({"users": config.pop("users")}))
    (files / "clusters").write_text(json.dumps(config))
    vault = encrypt(each_ansible, k8s.folder, files / "users", files / "clusters", k8s.kubeconfig)
    tasks = [
        info(kubeconfig="clusters:users"),
        info(kubeconfig=str(k8s.kubeconfig)),
        info(kubeconfig="~/kubeconfig") | {"environment": {"HOME": str(k8s.folder)}},
        info(kubeconfig="kubeconfig") | ASYNC,
    ]
    (files.parent / "tasks").mkdir()
    (files.parent / "tasks/main.yml").write_text(json.dumps(tasks))

    process = each_ansible.play(play(k8s.folder, roles=["own"]), vault, "-vvvvv")
    assert [len(it["claims"]) for it in results(process)] == [1] * len(tasks)
    token = k8s.cluster.tokens["operator"]
    assert token not in process.stdout + process.stderr
    # A job's arguments are in Ansible's temporary folder, until its wrapper sees that it has ended.
    until(lambda: not any(each_ansible.home.glob(".ansible/tmp/*/args")), "the job's clean-up")
    left = [it for top in (each_ansible.home, k8s.folder) for it in top.rglob("*") if it.is_file()]
    assert [it for it in left if token.encode() in it.read_bytes()] == []


def test_encrypted_certificates_and_keys_are_found_under_any_alias(ansible, k8s):
    files = k8s.folder / "files"
    files.mkdir()
    certificate, key = k8s.authority.issue("client", "CN=admin,O=system:masters")
    given = {"ca_cert": k8s.authority.certificate, "client_cert": certificate, "key_file": key}
    copies = [shutil.copy(path, files / name) for name, path in given.items()]
    task = info(host=k8s.cluster.url, namespace=k8s.namespace, **{name: name for name in given})
    process = ansible.play(play(k8s.folder, tasks=[task]), encrypt(ansible, k8s.folder, *copies))
    assert results(process)[0]["claims"] == []


def test_an_encrypted_key_of_googles_is_used(ansible, gke):
    (gke.folder / "encrypted.json").write_text(json.dumps(gke.key))
    vault = encrypt(ansible, gke.folder, gke.folder / "encrypted.json")
    args = {"name": PROJECT, "service_account_file": "encrypted.json"}
    playbook = play(gke.folder, tasks=[{"slipway.infra.gcp_project": args}])
    assert results(ansible.play(playbook, vault, **gke.endpoint))[0]["project"]["id"] == PROJECT


@pytest.mark.parametrize(
    ("args", "saying"),
    [({"kubeconfig": "kubeconfig"}, "Give its vault's password"), ({}, "name it in an option")],
    ids=["no-password", "in-a-variable"],
)
def test_a_file_that_stays_encrypted_is_not_called_malformed(ansible, k8s, args, saying):
    encrypt(ansible, k8s.folder, k8s.kubeconfig)
    (result,) = ansible.play(play(k8s.folder, tasks=[info(**args)]), **k8s.connection).results
    assert saying in result["msg"]
