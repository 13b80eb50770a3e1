"""A cloud's settings lead the modules to the project that they lead openstacksdk to."""

import json
import subprocess

import pytest
import yaml

from ..bed.certificates import Authority, server_context
from ..bed.openstack.cloud import INSIDE, PREFIX
from ..bed.processes import clean_environment
from ..bed.relay import Relay
from ..magnum.project import Project
from ..magnum.test_sign_in import as_variables
from .credential_forms import signed_by_openssl

A, B, REFUSED = {"project": "a"}, {"project": "b"}, "refused"
HOME = ".config/openstack/clouds.yaml"


def clouds(**entries):
    return yaml.safe_dump({"clouds": entries})


def one(auth, **settings):
    return {"clouds.yaml": clouds(c={"auth": auth, **settings}), "cloud": "c"}


def without(auth, *words):
    return {key: value for key, value in auth.items() if not any(word in key for word in words)}


def in_default_domain(auth):
    return without(auth, "domain") | {"user_domain_name": "Default"}


# From two projects' credentials to files, OS_* variables and options; and the project they mean.
FORMS = {
    "from-horizon": (A, lambda a, b: one(
        in_default_domain(a.auth) | {"project_id": a.id},
        region_name="RegionOne", interface="public", identity_api_version=3,
    )),
    "from-devstack": (A, lambda a, b: one(
        a.auth | {"auth_url": a.cloud.url("keystone")}, identity_api_version="3", region_name=""
    )),
    "openrc": (A, lambda a, b: as_variables(a.auth) | {"OS_IDENTITY_API_VERSION": "3"}),
    "old-openrc": (A, lambda a, b: as_variables(without(a.auth, "project_name")) | {
        "OS_TENANT_NAME": a.auth["project_name"], "OS_ENDPOINT_TYPE": "internalURL",
    }),
    "application-credential": (A, lambda a, b: one(
        a.application_credential(), auth_type="v3applicationcredential"
    )),
    "token": (A, lambda a, b: one(
        without(a.auth, "user", "password") | {"token": a.token}, auth_type="v3token"
    )),
    "default-domain": (A, lambda a, b: one(without(a.auth, "domain"), default_domain_id="default")),
    "hyphens": (A, lambda a, b: one({key.replace("_", "-"): it for key, it in a.auth.items()})),
    "outside-auth": (A, lambda a, b: one({}, **a.auth)),
    "project-outside-auth-wins": (A, lambda a, b: one(
        a.auth | {"project_name": "wrong"}, project_name=a.auth["project_name"]
    )),
    "working-folder-first": (A, lambda a, b: one(a.auth) | {HOME: clouds(c={"auth": b.auth})}),
    "home": (B, lambda a, b: {HOME: clouds(c={"auth": b.auth}), "OS_CLOUD": "c"}),
    "xdg": (B, lambda a, b: {
        "x/openstack/clouds.yml": clouds(c={"auth": b.auth}), "cloud": "c",
        "XDG_CONFIG_HOME": "{}/x",
    }),
    "named-file-first": (B, lambda a, b: one(a.auth) | {
        "other.json": json.dumps({"clouds": {"c": {"auth": b.auth}}}),
        "OS_CLIENT_CONFIG_FILE": "other.json",
    }),
    "secure-yaml-wins": (B, lambda a, b: one(a.auth) | {"secure.yaml": clouds(c={"auth": b.auth})}),
    "option-wins": (B, lambda a, b: one(a.auth) | {"auth": b.auth}),
    "named-cloud-ignores-variables": (A, lambda a, b: one(a.auth) | as_variables(b.auth)),
    "option-beats-os-cloud": (B, lambda a, b: {
        "clouds.yaml": clouds(a={"auth": a.auth}, b={"auth": b.auth}), "OS_CLOUD": "a",
        "cloud": "b",
    }),
    "variables-beat-an-only-cloud": (B, lambda a, b: as_variables(b.auth) | {
        "clouds.yaml": clouds(c={"auth": a.auth}),
    }),
    "an-only-cloud": (A, lambda a, b: {"clouds.yaml": clouds(c={"auth": a.auth})}),
    "profile": (A, lambda a, b: one(without(a.auth, "url"), profile="p") | {
        "clouds-public.yaml": yaml.safe_dump(
            {"public-clouds": {"p": {"auth": {"auth_url": a.cloud.auth_url}}}}
        ),
    }),
    "anchors": (B, lambda a, b: {
        "clouds.yaml": f"x: &x {json.dumps(a.auth)}\nclouds:\n  c:\n    auth:\n      <<: *x\n"
        + "".join(f"      {k}: '{b.auth[k]}'\n" for k in ("username", "password", "project_name")),
        "cloud": "c",
    }),
    "a-cloud-twice": (B, lambda a, b: {
        "clouds.yaml": clouds(c={"auth": a.auth}) + clouds(c={"auth": b.auth})[8:], "cloud": "c",
    }),
    "first-region": (A, lambda a, b: one(a.auth, regions=["RegionOne", "Two"])),
    "regions-values": (REFUSED, lambda a, b: one(
        a.auth, regions=[{"name": "RegionOne", "values": {"interface": "admin"}}]
    )),
    "unknown-region": (REFUSED, lambda a, b: one(a.auth) | {"region_name": "Two"}),
    "endpoint-override": (A, lambda a, b: one(
        a.auth, interface="admin",
        container_infrastructure_management_endpoint_override=f"{a.cloud.url('magnum')}/v1",
    )),
    "service-interface": (A, lambda a, b: one(
        a.auth, interface="admin", container_infrastructure_management_interface="internal"
    )),
    "service-region": (A, lambda a, b: one(
        a.auth, region_name="Two", container_infrastructure_management_region_name="RegionOne"
    )),
    "unknown-cloud": (REFUSED, lambda a, b: one(a.auth) | {"cloud": "d"}),
    "wrong-password": (REFUSED, lambda a, b: one(a.auth | {"password": b.auth["password"]})),
}  # fmt: skip


@pytest.fixture(scope="module")
def projects(cloud, tmp_path_factory):
    pair = [Project(cloud, tmp_path_factory.mktemp("project")) for _ in (A, B)]
    for project, labels in zip(pair, (A, B), strict=True):
        project.add_template("marker", labels=labels)
    return pair


def endings(site, given):
    """Where openstacksdk and a module end up."""
    environment = {key: it.format(site.folder) for key, it in given.items() if key.isupper()}
    options = {key: it for key, it in given.items() if "." not in key and key not in environment}
    for name in given.keys() - environment.keys() - options.keys():
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / name).write_text(given[name])

    oracle = [PREFIX / "bin/python", INSIDE / "sdk_oracle.py", json.dumps(options)]
    whole = clean_environment(site.folder) | environment
    sdk = subprocess.run(oracle, env=whole, cwd=site.folder, capture_output=True, check=False)
    run = site.start("magnum_cluster_template", environment=environment, name="marker", **options)
    result = run.result()
    print(sdk.stderr.decode()[-600:], result.get("msg"))
    return (
        REFUSED if sdk.returncode else json.loads(sdk.stdout),
        REFUSED if result.get("failed") else result["cluster_template"]["labels"],
    )


@pytest.mark.parametrize("name", FORMS)
def test_a_module_ends_as_openstacksdk_does(magnum, projects, name):
    expected, form = FORMS[name]
    assert endings(magnum, form(*projects)) == (expected, expected)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"cacert": "ca.crt"}, A), ({"verify": False}, A), ({}, REFUSED)],
    ids=["trusted", "unverified", "unknown"],
)
def test_a_self_signed_server(magnum, projects, settings, expected):
    own = Authority(magnum.folder)
    tls = server_context(own.certificate, own.key_file)
    with Relay(magnum.cloud.ports["keystone"], tls) as front:
        auth = projects[0].auth | {"auth_url": f"{front.url}/v3"}
        given = one(auth, auth_type="v3password", **settings)
        assert endings(magnum, given) == (expected, expected)


def test_an_x509_v1_client_certificate(magnum, projects):
    certificate, key = signed_by_openssl(magnum, "genrsa -out client.key 2048")
    address = magnum.cloud.url("keystone_tls").replace("http", "https")
    files = {"cert": certificate, "key": key, "cacert": magnum.authority.certificate}
    given = one(projects[0].auth | {"auth_url": address}, **{k: str(v) for k, v in files.items()})
    assert endings(magnum, given) == (A, A)
