#!/usr/bin/python3
"""Plays `openshift-install`, and the `adm release` of `oc`, on a bastion. The rest of `oc` is real.

It checks its inputs and the order of its calls, and notes each call in /srv/bed/calls.
"""

import base64
import json
import os
import secrets
import shutil
import ssl
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import yaml

BED = Path("/srv/bed")
VERSION = "0.0.0"
ROLES = ["bootstrap", "master", "worker"]


def manifests(folder):
    assert not (folder / "manifests").exists(), "the manifests have been made"
    config = yaml.safe_load((folder / "install-config.yaml").read_text())
    assert (config["apiVersion"], config["platform"]) == ("v1", {"none": {}})
    assert config["compute"][0]["replicas"] == 0, "the installer cannot make workers"
    assert all(
        base64.b64decode(it["auth"]) for it in json.loads(config["pullSecret"])["auths"].values()
    )
    (folder / "install-config.yaml").rename(folder / ".state")
    for part in ("manifests", "openshift"):
        (folder / part).mkdir()
    (folder / "manifests/cluster-scheduler-02-config.yml").write_text(
        "spec:\n  mastersSchedulable: true\n"
    )


def ignition_configs(folder):
    given = {it.name: yaml.safe_load(it.read_text()) for it in folder.glob("[mo]*/*.y*ml")}
    assert given, "the manifests come first"
    given["install-config"] = yaml.safe_load((folder / ".state").read_text())
    (BED / "given.json").write_text(json.dumps(given))
    for role in ROLES:
        (folder / f"{role}.ign").write_text(json.dumps({"role": role, "key": secrets.token_hex()}))
    for part in ("manifests", "openshift"):
        shutil.rmtree(folder / part)
    shutil.copytree(BED / "auth", folder / "auth")


def bootstrap_complete(folder):
    assert all((folder / f"{role}.ign").exists() for role in ROLES), "the ignition files come first"
    (folder / ".state").write_text("bootstrapped")


def install_complete(folder):
    assert (folder / ".state").read_text() == "bootstrapped", "the bootstrap comes first"
    password = (folder / "auth/kubeadmin-password").read_text()
    print(
        f'level=info msg=Login with user: "kubeadmin", and password: "{password}"', file=sys.stderr
    )


def release(verb, flags):
    """The mirror must take the password, under a certificate that the client is told to trust."""
    auths = json.loads(Path(flags["--registry-config"]).read_text())["auths"]
    assert "quay.io" in auths
    if verb == "extract":
        shutil.copy(__file__, Path(flags["--to"], "openshift-install"))
        return
    host = flags["--to"].partition("/")[0]
    trust = ssl.create_default_context(cafile=Path(os.environ["SSL_CERT_DIR"], "certificate.pem"))
    login = {"Authorization": f"Basic {auths[host]['auth']}"}
    urlopen(Request(f"https://{host}/v2/", headers=login), context=trust).close()


def main(program, *words):
    if words == ("--help",):
        return
    if words == ("version",):
        print(program, VERSION)
        return
    is_client = Path(program).name == "oc"
    if is_client and words[:2] != ("adm", "release"):
        os.execv("/srv/oc/bin/oc", ["oc", *words])
    step = words[2 if is_client else 1]
    with (BED / "calls").open("a") as calls:
        print(step, file=calls)
    if is_client:
        release(step, dict(word.split("=", 1) for word in words if "=" in word))
    else:
        globals()[step.replace("-", "_")](Path(words[words.index("--dir") + 1]))
    if (BED / f"fail-{step}").exists():
        sys.exit(f"level=error msg={step} timed out")


if __name__ == "__main__":
    main(*sys.argv)
