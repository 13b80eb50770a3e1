"""The README's first example, and the steps of the guide, as a user would follow them."""

import re
import subprocess
import textwrap
from pathlib import Path

import yaml

from ..bed.provisioners import DISKS
from ..playbooks import play, results

ROOT = Path(__file__).parents[2]


def first_block(page, language):
    return textwrap.dedent(
        re.search(f"```{language}\n(.*?) *```", (ROOT / page).read_text(), re.DOTALL)[1]
    )


def test_the_readmes_first_example_runs_an_app_on_a_claim_and_backs_it_up(data, ansible):
    data.add_class(
        "disks", default=True, provisioner=DISKS, volumeBindingMode="WaitForFirstConsumer"
    )
    example = first_block("README.md", "yaml")
    tasks = yaml.safe_load(example.replace("namespace: shop", f"namespace: {data.new_namespace}"))
    playbook = play(data.folder, tasks=tasks)
    runs = [
        results(ansible.play(playbook, *flags, **data.connection))
        for flags in (["--check"], [], [])
    ]
    assert [[it["changed"] for it in run] for run in runs] == [[True] * 3, [True] * 3, [False] * 3]
    assert runs[2][0]["pvc"]["phase"] == runs[2][2]["pvc"]["phase"] == "Bound"
    assert runs[2][1]["result"]["status"]["availableReplicas"] == 1


def test_a_renamed_play_is_refused_until_its_defaults_follow(objects, ansible_from):
    task = {"kind": "ConfigMap", "name": "a", "namespace": objects.namespace}
    defaults = {"group/kubernetes.core.k8s": {"kubeconfig": str(objects.kubeconfig)}}
    tasks = [{"kubernetes.core.k8s": task}, {"kubernetes.core.k8s_exec": {}, "when": False}]
    old = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "tasks": tasks}
    for folder in ("roles", "playbooks"):
        (objects.folder / folder).mkdir()
    (playbook := objects.folder / "playbooks/site.yml").write_text(yaml.safe_dump([old]))
    subprocess.run(first_block("docs/moving.md", "sh"), shell=True, cwd=objects.folder, check=True)

    (new,) = yaml.safe_load(playbook.read_text())
    assert new == old | {"tasks": [{"slipway.infra.k8s": task}, tasks[1]]}
    for for_storage in ({}, {"group/slipway.infra.k8s": {"validate_certs": True}}):
        playbook.write_text(yaml.safe_dump([new | {"module_defaults": defaults | for_storage}]))
        (refusal,) = ansible_from("peers").play(playbook).results
        assert "Set the same for group/slipway.infra.k8s" in refusal["msg"]
    new["module_defaults"]["group/slipway.infra.k8s"] = defaults["group/kubernetes.core.k8s"]
    playbook.write_text(yaml.safe_dump([new]))
    assert results(ansible_from("peers").play(playbook))[0]["changed"]
