"""A part of the cluster that has the snapshot kinds, and a stand-in for their controller."""

import contextlib

from ..bed import snapshots
from ..bed.processes import until
from ..kubernetes.site import DRIVER, Site, essence


class SnapshotSite(Site):
    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self._started = contextlib.ExitStack()
        # The name of the volume and the handle, for each snapshot that the driver has cut.
        self.cut = []
        self.controller = self._started.enter_context(snapshots.serving(self.api, self._note_cut))
        self.snapshots = self.objects("volumesnapshots")
        self.snapshot_classes = self.api.objects("volumesnapshotclasses")

    def _note_cut(self, volume, handle):
        self.cut.append((volume["metadata"]["name"], handle))

    def clear(self):
        try:
            self._started.close()
        finally:
            super().clear()

    def contents(self):
        kinds = (self.snapshots, self.controller.contents, self.snapshot_classes)
        return super().contents() + [essence(it) for kind in kinds for it in kind.list()]

    def add_disk_claim(self, name, driver=DRIVER):
        self.add_bound_claim(name, csi={"driver": driver, "volumeHandle": name})

    def add_snapshot_class(self, name, driver=DRIVER, **settings):
        snapshots.add_class(self.api, name, driver, **settings)

    def add_snapshot(self, name, claim, snapshot_class=None):
        snapshots.add_snapshot(self.api, self.namespace, name, claim, snapshot_class)

    def add_ready_snapshot(self, name, claim, snapshot_class=None):
        self.add_snapshot(name, claim, snapshot_class)
        self.await_status(name, "readyToUse")

    def await_status(self, name, field):
        until(lambda: self.snapshots.get(name).get("status", {}).get(field), f"{field} of {name}")
