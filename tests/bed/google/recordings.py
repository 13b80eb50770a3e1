"""What the real GKE was sent and what it answered, in the terms of the v1 API."""

import functools
import json
from pathlib import Path
from string import Template

from .discovery import document

FOLDER = Path(__file__).parent / "recorded"
NAMES = ["labels", "pool", "private"]
PLACEHOLDERS = {
    "projectId": "shop-project",
    "projectNumber": "1001",
    "uniqueId": "x1",
    "networkID": "recorded-network",
    "subnetworkID": "recorded-subnet",
    "operationID": "operation-1",
    "privateEndpointIPV4": "10.128.0.2",
    "publicEndpointIPV4": "203.0.113.7",
}


def exchanges(name):
    container = document("container")
    text = Template((FOLDER / f"{name}.jsonl").read_text()).substitute(PLACEHOLDERS)
    for exchange in map(json.loads, text.replace("/v1beta1/", "/v1/").splitlines()):
        method, _ = container.route(exchange["method"], f"v1/{exchange['path']}")
        kind = {"$ref": "NodePool" if "nodePools" in exchange["path"] else "Cluster"}
        yield exchange | {
            "body": container.known_part(exchange["body"], method["request"]),
            "afterwards": container.known_part(exchange["afterwards"], kind),
        }


@functools.cache
def plain_cluster():
    """The one that was asked for least: nearly all of it is GKE's defaults."""
    return next(exchanges("pool"))["afterwards"]


@functools.cache
def optional_fields():
    """The fields that a reply shows even when they are zero. The documents do not tell."""

    def zeros(value):
        members = enumerate(value) if isinstance(value, list) else value.items()
        for key, member in members:
            if isinstance(member, dict | list):
                yield from zeros(member)
            elif not member:
                yield key

    return set(zeros([it["afterwards"] for name in NAMES for it in exchanges(name)]))
