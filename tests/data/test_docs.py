"""The examples of the guide to moving data, one after another, as a user would run them."""

import re
from pathlib import Path

import yaml

from ..bed.provisioners import DISKS
from ..playbooks import play, results
from .site import CLAIM

GUIDE = Path(__file__).parents[2] / "docs/data.md"


def test_each_example_changes_something_and_the_data_survives_them_all(data, ansible):
    data.classes.patch("slow", allowVolumeExpansion=True)
    data.add_class("kept", provisioner=DISKS, reclaimPolicy="Retain")
    tree, uploads = data.add_app(), data.add_filled_claim("uploads", "kept")
    data.claims.delete("uploads")

    text = GUIDE.read_text().replace("namespace: shop", f"namespace: {data.namespace}")
    text = text.replace("storefront", data.new_namespace)
    tasks = yaml.safe_load("".join(re.findall("```yaml\n(.*?)```", text, re.DOTALL)))
    damage = {"path": str(data.files_of(CLAIM) / "tool"), "state": "absent"}
    tasks.insert(1, {"ansible.builtin.file": damage})
    with data.taking_snapshots():
        ran = results(ansible.play(play(data.folder, tasks=tasks), **data.connection))

    assert [result["changed"] for result in ran] == [True] * 11
    assert (data.tree(), data.tree("uploads", data.new_namespace)) == (tree, uploads)
    assert data.claims.get(CLAIM)["status"]["capacity"] == {"storage": "20Gi"}
    data.await_ready()
