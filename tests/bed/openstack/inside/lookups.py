"""The stand-in for Nova, Glance, Neutron and Cinder, which are asked only what exists."""

import contextlib
import json
import uuid
from pathlib import Path

from werkzeug.wrappers import Request, Response

VERSIONS = {"compute": "v2.1", "image": "v2", "network": "v2.0", "volume": "v3"}


def named(*names, **fields):
    return [
        {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, name)), "name": name, **fields} for name in names
    ]


EXTERNAL = "router:external"
FOR_HEAT = {"os_distro": "fedora-coreos", "magnum_driver": "k8s_fedora_coreos_v1"}
COLLECTIONS = {
    "flavors": [
        *named("g4.cores1.ram2.disk20", disk=20, ram=2048, vcpus=1),
        *named("g4.cores2.ram4.disk20", disk=20, ram=4096, vcpus=2),
        *named("g4.cores4.ram8.disk20", disk=20, ram=8192, vcpus=4),
    ],
    "images": [
        *named("Fedora-CoreOS-34", "Fedora-CoreOS-38", **FOR_HEAT),
        *named("ubuntu-plain", os_distro="ubuntu"),
        *named("ubuntu-autumn", os_distro="ubuntu", kube_version="v1.31.4"),
        *named("ubuntu-winter", "ubuntu-kube-v1.32.1", os_distro="ubuntu", kube_version="v1.32.1"),
        *named("ubuntu-spring", os_distro="ubuntu", kube_version="v1.33.0"),
    ],
    "types": named("standard"),
    "networks": named("wan-transport-eqiad", "wan-transport-codfw", **{EXTERNAL: True})
    + named("VLAN/legacy", **{EXTERNAL: False}),
    "subnets": named("cloud-instances2-b-eqiad", "cloud-instances2-b-codfw"),
}


def servers():
    """Those of every project, which makes a mix-up the more likely to show."""
    for file in sorted(Path("servers").glob("*.json")):
        with contextlib.suppress(FileNotFoundError):
            for group in json.loads(file.read_text()).values():
                yield from group["servers"]


def answer(request):
    match request.path.strip("/").split("/"):
        case [service, *rest] if len(rest) < 2:
            link = {"rel": "self", "href": f"{request.host_url}{service}/{VERSIONS[service]}/"}
            version = {"id": VERSIONS[service], "status": "CURRENT", "links": [link]}
            return {"version": version} if rest else {"versions": [version]}
        case [_, _, "os-keypairs", "operator"]:
            return {"keypair": {"name": "operator"}}
        case [_, _, "servers", "detail"]:
            wanted = request.args.get("name", "")
            return {"servers": [it for it in servers() if wanted in it["name"]]}
        case [_, _, kind] | [_, _, kind, "detail"] if kind in COLLECTIONS:
            wanted = {
                key: request.args[key].lower() for key in ("name", EXTERNAL) if key in request.args
            }
            return {
                "volume_types" if kind == "types" else kind: [
                    it
                    for it in COLLECTIONS[kind]
                    if all(str(it[key]).lower() == wanted[key] for key in wanted)
                ]
            }
        case [_, _, "images", key]:
            return next((image for image in COLLECTIONS["images"] if image["id"] == key), None)
    return None


@Request.application
def application(request):
    body = answer(request)
    return Response(json.dumps(body or {}), 200 if body else 404, content_type="application/json")
