"""Two namespaces, and folders that the controller manager really erases."""

import shutil
import tempfile
from pathlib import Path

from ..kubernetes.site import Site, pod_spec
from .history import CLAIMS, MARKER, PODS, VOLUMES, History

BARE_ACCOUNT = "bare"


def pod_spec_as(account, claim_name=None):
    """No kubelet serves its node, so a deleted pod stays Terminating until the test ends it."""
    own = {"serviceAccountName": account, "automountServiceAccountToken": False}
    return pod_spec(claim_name) | own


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
        unscheduled = {"nodeName": None, "schedulerName": "none"}
        self.pods.create(MARKER, spec=pod_spec_as(BARE_ACCOUNT) | unscheduled)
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
        super().clear()
        shutil.rmtree(self.disks, ignore_errors=True)
