"""Reads recordings of the real GKE (v1beta1), in the terms of the v1 API.

docs/testing.md says where they come from.
"""

import json
import re
from string import Template

from .discovery import document

# Each recording's file, and which of its writes to GKE are about something that a module sets.
FILES = {
    "labels": ("beta-cluster-labels.log", [0, 2]),
    "pool": ("beta-nodepool-update.log", [0, 1]),
    "private": ("beta-private.log", [0, 1]),
}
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


def calls_to_gke(file):
    """Each one's method, path, and the JSON of its request and reply."""
    text = Template(file.read_text()).safe_substitute(PLACEHOLDERS).replace("/v1beta1/", "/v1/")
    for entry in text.split("\n---\n"):
        if line := re.match(r"\s*(\w+) https://container.googleapis.com/v1/([^?\s]+)", entry):
            bodies = re.findall(r"^\{$.*?^\}$", entry, re.MULTILINE | re.DOTALL)
            yield *line.groups(), [json.loads(it) for it in bodies]


def exchanges(folder, name):
    """Each write with its operation, and the first read of its object after it."""
    container, (file, chosen) = document("container"), FILES[name]
    calls = list(calls_to_gke(folder / file))
    writes = [index for index, (verb, *_) in enumerate(calls) if verb != "GET"]
    for index in (writes[it] for it in chosen):
        verb, path, (body, operation) = calls[index]
        method, _ = container.route(verb, f"v1/{path}")
        made = body.get("cluster") or body.get("nodePool")
        target = f"{path}/{made['name']}" if made else path.partition(":")[0]
        (afterwards,) = next(it for *line, it in calls[index:] if line == ["GET", target])
        kind = {"$ref": "NodePool" if "nodePools" in path else "Cluster"}
        yield {
            "method": verb,
            "path": path,
            "target": target,
            "body": container.known_part(body, method["request"]),
            "operation": operation,
            "afterwards": container.known_part(afterwards, kind),
        }
