"""The stand-in for Nova, Glance and Neutron, of which Magnum's API asks only what exists."""

import json
import uuid

from werkzeug.wrappers import Request, Response

VERSIONS = {"compute": "v2.1", "image": "v2", "network": "v2.0"}


def named(*names, **fields):
    return [
        {"id": str(uuid.uuid5(uuid.NAMESPACE_URL, name)), "name": name, **fields} for name in names
    ]


EXTERNAL = "router:external"
COLLECTIONS = {
    "flavors": named("g4.cores1.ram2.disk20", "g4.cores2.ram4.disk20", disk=20, ram=2048, vcpus=1),
    "images": named("Fedora-CoreOS-34", "Fedora-CoreOS-38", os_distro="fedora-coreos"),
    "networks": named("wan-transport-eqiad", "wan-transport-codfw", **{EXTERNAL: True})
    + named("VLAN/legacy", **{EXTERNAL: False}),
    "subnets": named("cloud-instances2-b-eqiad", "cloud-instances2-b-codfw"),
}


def answer(request):
    match request.path.strip("/").split("/"):
        case [service, *rest] if len(rest) < 2:
            link = {"rel": "self", "href": f"{request.host_url}{service}/{VERSIONS[service]}/"}
            version = {"id": VERSIONS[service], "status": "CURRENT", "links": [link]}
            return {"version": version} if rest else {"versions": [version]}
        case [_, _, "os-keypairs", "operator"]:
            return {"keypair": {"name": "operator"}}
        case [_, _, kind] | [_, _, kind, "detail"] if kind in COLLECTIONS:
            wanted = {
                key: request.args[key].lower() for key in ("name", EXTERNAL) if key in request.args
            }
            return {
                kind: [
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
