"""The simulated node's provisioners: one for disks, and one in each running NFS provisioner pod."""

import posixpath

from .api import ApiError
from .csi import Resizer, wants_more

DISKS = "local-disks.example.com"
ASKED_OF = "volume.beta.kubernetes.io/storage-provisioner"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


def add_disk_class(api, name):
    """Like LVMS's, it waits for a pod."""
    fields = {"volumeBindingMode": "WaitForFirstConsumer", "allowVolumeExpansion": True}
    api.objects("storageclasses").create(name, provisioner=DISKS, **fields)


def variables(pod):
    given = pod["spec"]["containers"][0].get("env", [])
    return {each["name"]: each.get("value", "").replace("$$", "$") for each in given}


def share_of(api, pod):
    """The NFS export that the pod mounts, inline or through a claim, with its mount options."""
    volume = pod["spec"]["volumes"][0]
    if "persistentVolumeClaim" not in volume:
        return volume.get("nfs")
    claims = api.beside("persistentvolumeclaims", pod)
    claim = claims.get(volume["persistentVolumeClaim"]["claimName"])
    bound = claim and api.objects("persistentvolumes").get(claim["spec"]["volumeName"])
    spec = bound["spec"] if bound else {}
    return "nfs" in spec and spec["nfs"] | {"mountOptions": spec.get("mountOptions", [])}


def serve(node, running):
    def disk(claim):
        return {"csi": {"driver": DISKS, "volumeHandle": claim["metadata"]["uid"]}}

    claims = node.api.objects("persistentvolumeclaims").list()
    provision(node.api, claims, DISKS, disk)
    grow_disks(node.api, claims)
    dispose(node.api, DISKS)
    for pod in running:
        if "PROVISIONER_NAME" in variables(pod) and "deletionTimestamp" not in pod["metadata"]:
            serve_directories(node, pod)


def serve_directories(node, pod):
    """Works under the pod's own account, so a missing right fails the test."""
    settings = variables(pod)
    api = node.api.acting_as(pod["metadata"]["namespace"], pod["spec"]["serviceAccountName"])

    def directory(claim):
        if not node.share_is_writable:
            error = "unable to create directory to provision new pv: mkdir: permission denied"
            return api.add_event("PersistentVolumeClaim", claim, "ProvisioningFailed", error)
        name = "{namespace}-{name}-pvc-{uid}".format_map(claim["metadata"])
        path = posixpath.join(settings["NFS_PATH"], name)
        return {"nfs": {"server": settings["NFS_SERVER"], "path": path}}

    try:
        claims = api.objects("persistentvolumeclaims").list()
        provision(api, claims, settings["PROVISIONER_NAME"], directory)
        if node.disposes:
            dispose(api, settings["PROVISIONER_NAME"])
    except ApiError as error:
        # The real one tries again too. A right that never comes leaves the claim Pending.
        if error.status != 403:
            raise


def provision(api, claims, provisioner, source_for):
    for claim in claims:
        metadata, spec = claim["metadata"], claim["spec"]
        if spec.get("volumeName") or metadata.get("annotations", {}).get(ASKED_OF) != provisioner:
            continue
        of_class = api.objects("storageclasses").get(spec["storageClassName"])
        if of_class and (source := source_for(claim)):
            volume = source | {
                "capacity": spec["resources"]["requests"],
                "accessModes": spec["accessModes"],
                "volumeMode": spec["volumeMode"],
                "storageClassName": spec["storageClassName"],
                "mountOptions": of_class.get("mountOptions"),
                "persistentVolumeReclaimPolicy": of_class["reclaimPolicy"],
                "claimRef": {key: metadata[key] for key in ("namespace", "name", "uid")},
            }
            mark = {"annotations": {PROVISIONED_BY: provisioner}}
            api.objects("persistentvolumes").create(f"pvc-{metadata['uid']}", mark, spec=volume)


def grow_disks(api, claims):
    for claim in claims:
        metadata = claim["metadata"]
        if metadata.get("annotations", {}).get(ASKED_OF) == DISKS and wants_more(claim):
            resizer = Resizer(api, metadata["namespace"], metadata["name"])
            if resizer.takes_up():
                resizer.controller_expands(needs_node=False)


def dispose(api, *provisioners):
    """Returns the volumes that it deleted."""
    volumes, deleted = api.objects("persistentvolumes"), []
    for volume in volumes.list():
        is_own = volume["metadata"].get("annotations", {}).get(PROVISIONED_BY) in provisioners
        deletes = volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        if is_own and deletes and volume["status"]["phase"] == "Released":
            volumes.delete(volume["metadata"]["name"])
            deleted += [volume] if "deletionTimestamp" not in volume["metadata"] else []
    return deleted
