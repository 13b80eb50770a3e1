"""Stands in for nfs-subdir-external-provisioner, in its pod and with its account.

It knows neither `pathPattern` nor leader election.
"""

import http.client
import json
import os
import posixpath
import shutil
import signal
import ssl
import sys
import time
import traceback
from pathlib import Path

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SHARE = Path("/persistentvolumes")
VOLUMES = "api/v1/persistentvolumes"
ASKED_OF = "volume.kubernetes.io/storage-provisioner"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
NAME = os.environ["PROVISIONER_NAME"]

TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")
# The test bed's certificates do not name the service's address.
TLS.check_hostname = False


def request(method, path, body=None):
    server = http.client.HTTPSConnection(os.environ["KUBERNETES_SERVICE_HOST"], context=TLS)
    token = (ACCOUNT / "token").read_text()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    server.request(method, f"/{path}", body and json.dumps(body), headers)
    with server.getresponse() as reply:
        answer = json.load(reply)
    if reply.status >= 300:
        raise OSError(answer["message"])
    return answer


def ours(path, annotation):
    found = request("GET", path)["items"]
    return [it for it in found if it["metadata"].get("annotations", {}).get(annotation) == NAME]


def class_of(found):
    name = found["spec"]["storageClassName"]
    return request("GET", f"apis/storage.k8s.io/v1/storageclasses/{name}")


def provision(claim, name):
    metadata, spec, of_class = claim["metadata"], claim["spec"], class_of(claim)
    directory = SHARE / f"{metadata['namespace']}-{metadata['name']}-{name}"
    directory.mkdir(0o777, exist_ok=True)
    path = posixpath.join(os.environ["NFS_PATH"], directory.name)
    volume = {
        "nfs": {"server": os.environ["NFS_SERVER"], "path": path},
        "capacity": spec["resources"]["requests"],
        "accessModes": spec["accessModes"],
        "storageClassName": spec["storageClassName"],
        "mountOptions": of_class.get("mountOptions"),
        "persistentVolumeReclaimPolicy": of_class["reclaimPolicy"],
        "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
    }
    marked = {"name": name, "annotations": {PROVISIONED_BY: NAME}}
    request("POST", VOLUMES, {"metadata": marked, "spec": volume})


def dispose(volume):
    directory = SHARE / posixpath.basename(volume["spec"]["nfs"]["path"])
    parameters = class_of(volume).get("parameters", {})
    on_delete = parameters.get("onDelete")
    if directory.exists() and on_delete != "retain":
        if on_delete == "delete" or parameters.get("archiveOnDelete") == "false":
            shutil.rmtree(directory)
        else:
            directory.rename(SHARE / f"archived-{directory.name}")
    request("DELETE", f"{VOLUMES}/{volume['metadata']['name']}")


def take_turn():
    volumes = {it["metadata"]["name"]: it for it in ours(VOLUMES, PROVISIONED_BY)}
    for claim in ours("api/v1/persistentvolumeclaims", ASKED_OF):
        name = f"pvc-{claim['metadata']['uid']}"
        if not claim["spec"].get("volumeName") and name not in volumes:
            provision(claim, name)
    for volume in volumes.values():
        deletes = volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        if deletes and volume["status"]["phase"] == "Released":
            dispose(volume)


if __name__ == "__main__":
    # A container's first process ignores any signal that it does not handle.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.umask(0)
    while True:
        try:
            take_turn()
        except OSError:
            traceback.print_exc()
        time.sleep(0.3)
