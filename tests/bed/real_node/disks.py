"""A provisioner whose volumes are file systems of the size that was asked for."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

from ..provisioners import PROVISIONED_BY, provision
from .cluster import NODE

PROVISIONER = "loop-disks.example.com"
MOUNTS = "/mnt/disks"
# As CSI drivers do, it reserves no blocks for root.
FORMATS = {"ext4": ["mkfs.ext4", "-q", "-m0"], "xfs": ["mkfs.xfs", "-q"]}
ON_THE_NODE = {"key": "kubernetes.io/hostname", "operator": "In", "values": [NODE]}
UNITS = {"": 1}
UNITS |= {unit: 1000**power for power, unit in enumerate("kMGT", 1)}
UNITS |= {f"{unit}i": 1024**power for power, unit in enumerate("KMGT", 1)}


def in_bytes(quantity):
    number, unit = re.fullmatch(r"(\d+)(\D*)", quantity).groups()
    return int(number) * UNITS[unit]


class Disks:
    """Sparse files on loop devices, mounted only in the box."""

    def __init__(self, box):
        self.box = box

    def names(self):
        return [it.name for it in self.box.path(MOUNTS).glob("*")]

    def create(self, name, size, fs="ext4"):
        """Returns why it could not, if so."""
        image = self.box.folder / f"{name}.img"
        try:
            with image.open("wb") as file:
                file.truncate(size)
            formatted = self.box.run(*FORMATS[fs], image, check=False)
            if formatted.returncode:
                return formatted.stderr.partition("\n")[0]
            self.box.run("mount", "--mkdir", "--options=loop", image, f"{MOUNTS}/{name}")
        finally:
            # The device holds the file, and the mount holds the device. So all go with the box.
            image.unlink()
        return None

    def erase(self, name):
        self.box.run("umount", "--lazy", f"{MOUNTS}/{name}")
        self.box.path(f"{MOUNTS}/{name}").rmdir()


class Provisioner:
    """Works in a thread during a `with`, at the end of which any error of its own is raised."""

    def __init__(self, api, disks):
        self.api, self.disks = api, disks
        self.volumes = api.objects("persistentvolumes")
        self.stopping, self.refused = threading.Event(), set()

    def __enter__(self):
        self.thread = ThreadPoolExecutor(1)
        self.work = self.thread.submit(self._serve)
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.thread.shutdown()
        self.work.result()

    def _serve(self):
        while not self.stopping.wait(0.2):
            claims = self.api.objects("persistentvolumeclaims").list()
            provision(self.api, claims, PROVISIONER, self._source_for)
            self._reclaim()

    def _source_for(self, claim):
        name, spec = f"pvc-{claim['metadata']['uid']}", claim["spec"]
        of_class = self.api.objects("storageclasses").get(spec["storageClassName"])
        if not of_class or name in self.refused or name in self.disks.names():
            return None
        size = in_bytes(spec["resources"]["requests"]["storage"])
        fs = of_class.get("parameters", {}).get("fsType", "ext4")
        if spec["volumeMode"] == "Block" or "dataSourceRef" in spec:
            error = "only empty file systems can be provisioned"
        else:
            error = self.disks.create(name, size, fs)
        if error:
            self.refused.add(name)
            return self.api.add_event("PersistentVolumeClaim", claim, "ProvisioningFailed", error)
        affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [ON_THE_NODE]}]}}
        return {"local": {"path": f"{MOUNTS}/{name}"}, "nodeAffinity": affinity}

    def _reclaim(self):
        """The disk goes before its volume does, and stays if anyone else deletes the volume."""
        for volume in self.volumes.list():
            metadata, spec = volume["metadata"], volume["spec"]
            is_own = metadata.get("annotations", {}).get(PROVISIONED_BY) == PROVISIONER
            deletes = spec["persistentVolumeReclaimPolicy"] == "Delete"
            if is_own and deletes and volume["status"]["phase"] == "Released":
                disk = spec["local"]["path"].removeprefix(f"{MOUNTS}/")
                if disk in self.disks.names():
                    self.disks.erase(disk)
                self.volumes.delete(metadata["name"])
