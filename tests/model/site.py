"""Two namespaces, and folders that the controller manager really erases."""

import shutil
import tempfile
from pathlib import Path

from ..kubernetes.site import Site
from .history import CLAIMS, MARKER, PODS, VOLUMES, History

BARE_ACCOUNT = "bare"


def pod_spec(account, claim_name=None):
    """No kubelet serves its node, so a deleted pod stays Terminating until the test ends it."""
    mount = {"name": "data", "persistentVolumeClaim": {"claimName": claim_name}}
    return {
        "nodeName": "absent-node",
        "serviceAccountName": account,
        "automountServiceAccountToken": False,
        "containers": [{"name": "app", "image": "app"}],
        "volumes": [mount] if claim_name else [],
    }


class ModelSite(Site):
    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.other_namespace = f"{self.namespace}-other"
        self.api.objects("namespaces").create(self.other_namespace)
        for namespace in (self.namespace, self.other_namespace):
            self.api.objects("serviceaccounts", namespace).create(BARE_ACCOUNT)

        # The controller erases a host path only under /tmp, wherever pytest keeps its own folders.
        self.disks = Path(tempfile.mkdtemp(prefix="slipway-model-", dir="/tmp"))
        self.files = {}

        self.add_volume(MARKER, storageClassName=MARKER)
        self.add_claim(MARKER, storageClassName="", volumeName="none")
        # With no node, it is never collected as an orphan.
        unscheduled = {"nodeName": None, "schedulerName": "none"}
        self.pods.create(MARKER, spec=pod_spec(BARE_ACCOUNT) | unscheduled)
        markers = {VOLUMES: self.volumes, CLAIMS: self.claims, PODS: self.pods}
        self.history = History(self.api, markers)

    def new_disk(self):
        """Returns the path of a new folder with a file in it."""
        disk = Path(tempfile.mkdtemp(prefix="disk-", dir=self.disks))
        self.files[str(disk)] = disk / "precious"
        self.files[str(disk)].touch()
        return str(disk)

    def newly_erased_disks(self):
        erased = [path for path, file in self.files.items() if not file.exists()]
        for path in erased:
            del self.files[path]
        return erased

    def clear(self):
        for found in self.api.objects("statefulsets").list():
            self.api.beside("statefulsets", found).purge(found["metadata"]["name"])
        super().clear()
        shutil.rmtree(self.disks, ignore_errors=True)
