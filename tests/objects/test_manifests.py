"""Manifests as people save them, and past the limits."""

import datetime
import json
import random

import pytest
import yaml

from ..playbooks import play, results
from ..trust.limits import capped
from ..trust.test_bad_input import YAML
from .downloads import offering
from .manifests import config_map, crd
from .site import PASSWORD

CLEAN = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n    two\n"
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "empty-documents": f"# A comment\n---\n---\n{CLEAN}...\n---\n# Another\n".encode(),
    "joined-files": f"\ufeff# A comment\n---\n{CLEAN}\ufeff---\n".encode(),
    "json-with-tabs": json.dumps(yaml.safe_load(CLEAN), indent="\t").encode(),
    "a-list": json.dumps([yaml.safe_load(CLEAN)]).encode(),
}


def test_a_file_reads_the_same_however_it_was_saved(objects):
    objects.apply(CLEAN, apply=True)
    for name, contents in SAVED.items():
        (objects.folder / name).write_bytes(contents)
        result = objects.run("k8s", src=name, namespace=objects.namespace, apply=True)
        assert (result["changed"], result["result"]["data"]) == (False, {"text": "é\ntwo\n"}), name
    assert not objects.apply("\ufeff" + CLEAN.replace("\n", "\r\n"), apply=True)["changed"]


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (
            f"{CLEAN}---\nkind: Secret\nstringData:\n  a: {PASSWORD}: b\n",
            "app.yml: at line 12, column 27, mapping values",
        ),
        (
            f"{CLEAN}---\nkind: Secret\nstringData:\n\ta: {PASSWORD}\n",
            "app.yml: at line 12, column",
        ),
        (f"{CLEAN}  b: {{{{ name }}}}\n", "it is a template"),
        (f"{CLEAN}---\n{PASSWORD}\n", "the document at line 10 of app.yml: it is not a dictionary"),
        (f"{CLEAN}  b: .inf\n", "at line 9, column 6, a number is too large"),
    ],
    ids=["colon", "tab", "jinja", "text", "infinity"],
)
def test_a_fault_is_placed_and_never_quoted(objects, text, saying):
    (objects.folder / "app.yml").write_text(text)
    with objects.requests() as so_far:
        result = objects.start("k8s", src="app.yml", namespace=objects.namespace).fails(saying)
        assert so_far() == []
    assert PASSWORD not in result["msg"]


def test_random_scalars_mean_what_they_mean_to_pyyaml(objects):
    chance = random.Random(1)
    parts = [
        *"0017896_.:+-",
        "0x",
        "0b",
        "e+",
        "f",
        "59",
        "60",
        "2001-12-14",
        "T1:02:03",
        " 21:59:43",
        "Z",
        " -5",
        ".50",
    ]
    texts = {"".join(chance.choices(parts, k=chance.randint(1, 5))) for _ in range(6000)}
    expected = {}
    for text in sorted(texts):
        try:
            value = yaml.safe_load(f"a: {text}")["a"]
            value = value.isoformat() if isinstance(value, datetime.date) else value
            json.dumps(value, allow_nan=False)
        except (yaml.YAMLError, ValueError):
            continue
        expected[text] = value
    lines = "".join(f"  '{it}': {it}\n" for it in expected)
    # The kind is not served, so check mode returns the definition as it was read.
    result = objects.apply(
        f"apiVersion: a.example.com/v1\nkind: A\nmetadata: {{name: a}}\nspec:\n{lines}", check=True
    )
    read = result["result"]["spec"]
    assert {
        it: (read[it], value) for it, value in expected.items() if repr(read[it]) != repr(value)
    } == {}
    assert {type(it) for it in expected.values()} >= {int, float, str}


def test_a_large_and_deep_definition_of_a_kind_is_taken_as_text(objects):
    schema = {"type": "string", "description": "A field. " * 10}
    for _ in range(20):
        schema = {"type": "object", "properties": {"inner": schema}}
    schema = {"type": "object", "properties": {f"field{it}": schema for it in range(300)}}
    text = json.dumps(crd(objects.group, schema={"openAPIV3Schema": schema}), indent=2)
    assert text.count(" ") > 1_000_000
    assert objects.apply(text, check=True)["changed"]
    objects.applying(text, apply=True).fails("Add server_side_apply")


@pytest.mark.parametrize("name", [*YAML, "values", "size"])
def test_a_manifest_past_a_limit_is_refused_under_a_memory_cap(name, tmp_path):
    more = {"values": "---\n{a: {b: c}}\n" * 1_000_000, "size": "#" * (33 << 20)}
    (tmp_path / "app.yml").write_text((YAML | more)[name])
    args = {"src": "app.yml", "host": "https://127.0.0.1:1", "api_key": "token"}
    message = capped("k8s", json.dumps(args), tmp_path)["msg"]
    assert any(it in message for it in ("aliases expanded", "over 32 MiB", "recursion limit")), (
        message
    )


def test_a_download_gets_none_of_the_clusters_credentials_and_shows_none_of_its_own(objects):
    with offering(CLEAN) as web:
        address = web.url.replace("//", f"//me:{PASSWORD}@")
        assert objects.run("k8s", src=f"{address}/moved", namespace=objects.namespace)["changed"]
        missing = objects.start("k8s", src=f"{address}/missing?token={PASSWORD}").fails(
            f"{web.url}/missing: ", "404"
        )
    assert [it.get("Authorization", "").split(" ")[0] for it in web.headers_seen] == [
        "Basic",
        "",
        "Basic",
    ]
    assert PASSWORD not in missing["msg"]
    objects.start("k8s", src="ftp://127.0.0.1/a.yml").fails("not an http or https URL")


def test_templates_and_vaulted_files_work_in_each_ansible(objects, each_ansible):
    folder = objects.folder
    (folder / "templates").mkdir()
    (folder / "templates/data.j2").write_text("data: {a: '{{ value }}'}\n")
    template = "{% if true %}\nkind: ConfigMap\nmetadata: {name: a}\n{% endif %}\n"
    template += "{% include 'data.j2' %}\n"
    (folder / "templates/map.j2").write_text(template, "utf-8-sig", newline="\r\n")
    (folder / "b.yml").write_text(json.dumps(config_map("b")))
    (folder / "password").write_text(PASSWORD)
    vault = f"--vault-password-file={folder / 'password'}"
    assert (
        each_ansible.run(
            "ansible-vault", "encrypt", vault, folder / "b.yml", folder / "templates/map.j2"
        ).returncode
        == 0
    )
    given = [{"template": "map.j2"}, {"src": "b.yml"}, {"template": "map.j2"}]
    tasks = [{"slipway.infra.k8s": it | {"namespace": objects.namespace}} for it in given]
    playbook = play(folder, tasks=tasks, vars={"value": "{{ '{{ kept }}' }}"})
    ran = results(each_ansible.play(playbook, vault, **objects.connection))
    assert [it["changed"] for it in ran] == [True, True, False]
    assert objects.config_maps.get("a")["data"] == {"a": "{{ kept }}"}
