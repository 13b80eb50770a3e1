"""A CSI driver with its sidecars, one step at a time, so that a test can look between the steps.

It writes what external-resizer 2.2, external-provisioner 6.3 and the kubelet 1.34 write, as read
from their source. The kubelet's events on pods are left out.
"""

import re
import time
from fractions import Fraction
from typing import NamedTuple

from .api import now

UNITS = {"": 1, "m": Fraction(1, 1000)}
for power, letter in enumerate("kMGTPE", start=1):
    UNITS |= {letter: 1000**power, f"{letter.upper()}i": 1024**power}

# After one of these codes the call may still be running.
UNCERTAIN = ("Canceled", "DeadlineExceeded", "Unavailable", "ResourceExhausted", "Aborted")
INFEASIBLE = ("InvalidArgument", "OutOfRange", "NotFound")
OF_RESIZING = ("Resizing", "FileSystemResizePending", "ControllerResizeError", "NodeResizeError")
OF_MODIFYING = ("ModifyingVolume", "ModifyVolumeError")
AWAITS_POD = "Waiting for user to (re-)start a pod to finish file system resize of volume on node."


class RpcError(NamedTuple):
    code: str
    description: str

    def __str__(self):
        return f"rpc error: code = {self.code} desc = {self.description}"


def in_bytes(size):
    number, unit = re.fullmatch(r"([\d.]+)(\D*)", size).groups()
    return Fraction(number) * UNITS[unit]


def wants_more(claim):
    has = claim["status"].get("capacity", {}).get("storage")
    wants = claim["spec"]["resources"]["requests"]["storage"]
    return claim["status"]["phase"] == "Bound" and in_bytes(wants) > in_bytes(has)


def condition(kind, message=None, **more):
    return {"type": kind, "status": "True", "lastTransitionTime": now(), "message": message} | more


class Sidecar:
    """Tends one claim."""

    def __init__(self, api, namespace, name):
        self.api, self.namespace, self.name = api, namespace, name
        self.path = f"{api.objects('persistentvolumeclaims', namespace).path}/{name}"
        self.volumes = api.objects("persistentvolumes")

    def claim(self):
        return self.api.request("GET", self.path)

    def volume(self):
        return self.api.request("GET", f"{self.volumes.path}/{self.claim()['spec']['volumeName']}")

    def change_volume(self, **spec):
        self.volumes.patch(self.claim()["spec"]["volumeName"], spec=spec)

    def report(self, *conditions, dropping=(), annotations=None, **status):
        """Each of the conditions replaces the one of its type."""
        gone = {*dropping, *(it["type"] for it in conditions)}
        kept = [it for it in self.claim()["status"].get("conditions", []) if it["type"] not in gone]
        patch = {"status": status | {"conditions": [*kept, *conditions]}}
        patch |= {"metadata": {"annotations": annotations}} if annotations else {}
        self.api.request("PATCH", f"{self.path}/status", patch)

    def say(self, reason, message):
        about = {key: self.claim()["metadata"][key] for key in ("namespace", "name", "uid")}
        self.api.objects("events", self.namespace).create(
            f"{self.name}.{time.time_ns():x}",
            involvedObject=about | {"kind": "PersistentVolumeClaim"},
            type="Warning" if reason.endswith("Failed") else "Normal",
            reason=reason,
            message=message,
            lastTimestamp=now(),
        )


class Resizer(Sidecar):
    """The resizer since 1.13, which records the size that it works towards, and the kubelet."""

    NO_NODE_STEP = "volume.kubernetes.io/node-expansion-not-required"

    def __init__(self, api, namespace, name):
        super().__init__(api, namespace, name)
        self.target = None
        self.last_error_was_final = False

    def takes_up(self):
        """Returns the size that it asks of the driver, or None if it leaves the claim alone."""
        claim, volume = self.claim(), self.volume()
        self.target = self._choose(claim, volume) if wants_more(claim) else None
        if self.target:
            self._mark_start(claim)
            name = volume["metadata"]["name"]
            self.say("Resizing", f"External resizer is resizing volume {name}")
        return self.target

    def controller_expands(self, needs_node=True):
        self.last_error_was_final = False
        self.change_volume(capacity={"storage": self.target})
        if needs_node:
            self._mark_for_node()
            self.say("FileSystemResizeRequired", "Require file system resize of volume on node")
        else:
            self._mark_done()
            self.say("VolumeResizeSuccessful", "Resize volume succeeded")

    def controller_fails(self, code, description):
        """The code decides whether that is uncertain, final or infeasible."""
        error, volume = RpcError(code, description), self.volume()
        self.last_error_was_final = code not in UNCERTAIN
        if self.last_error_was_final:
            self._mark_error("Controller", code, error)
        name, driver = volume["metadata"]["name"], volume["spec"]["csi"]["driver"]
        failure = f'resize volume "{name}" by resizer "{driver}" failed: {error}'
        self.say("VolumeResizeFailed", failure)

    def grows_the_disk(self, needs_node=True):
        assert self.takes_up(), "the resizer has nothing to do"
        self.controller_expands(needs_node)

    def node_expands(self):
        self._mark_node_start()
        volume = self.volume()
        done = f'MountVolume.NodeExpandVolume succeeded for volume "{volume["metadata"]["name"]}"'
        self.say("FileSystemResizeSuccessful", done)
        finished = {"capacity": volume["spec"]["capacity"], "allocatedResourceStatuses": None}
        self.report(dropping=OF_RESIZING, **finished)

    def node_fails(self, code, description):
        self._mark_node_start()
        if code not in UNCERTAIN:
            start = "Expander.NodeExpand failed to expand the volume"
            joint = " " if code in INFEASIBLE else " : "
            self._mark_error("Node", code, f"{start}{joint}{RpcError(code, description)}")

    def _choose(self, claim, volume):
        request = claim["spec"]["resources"]["requests"]["storage"]
        earlier = self._allocated(claim) or request
        disk, stage = in_bytes(volume["spec"]["capacity"]["storage"]), self._stage(claim)
        if stage in ("NodeResizePending", "NodeResizeInProgress"):
            # Even a larger request waits until the node has finished the earlier one.
            return earlier if disk < min(in_bytes(earlier), in_bytes(request)) else None
        if disk >= in_bytes(request) or stage == "NodeResizeInfeasible":
            return earlier
        if stage == "ControllerResizeInProgress" and not self.last_error_was_final:
            return earlier
        return request

    def _mark_start(self, claim):
        allocated, unmarked = self._allocated(claim), {self.NO_NODE_STEP: None}
        if allocated and in_bytes(allocated) == in_bytes(self.target):
            # Another try at the same size keeps the status and the errors of the last.
            self.report(condition("Resizing"), annotations=unmarked)
        else:
            self.report(
                condition("Resizing"),
                dropping=OF_RESIZING,
                annotations=unmarked,
                allocatedResources={"storage": self.target},
                **self._at("ControllerResizeInProgress"),
            )

    def _mark_for_node(self):
        # An error of an earlier try stays among the conditions.
        pending = condition("FileSystemResizePending", AWAITS_POD)
        self.report(pending, **self._at("NodeResizePending"))

    def _mark_node_start(self):
        stage = self._stage(self.claim())
        assert stage in ("NodeResizePending", "NodeResizeInProgress"), f"no kubelet acts on {stage}"
        self.report(**self._at("NodeResizeInProgress"))

    def _mark_error(self, side, code, error):
        stage = self._at(f"{side}ResizeInfeasible") if code in INFEASIBLE else {}
        self.report(condition(f"{side}ResizeError", f"failed to expand pvc with {error}"), **stage)

    def _mark_done(self):
        self.report(
            dropping=OF_RESIZING,
            annotations={self.NO_NODE_STEP: "true"},
            capacity={"storage": self.target},
            allocatedResourceStatuses=None,
        )

    @staticmethod
    def _at(stage):
        return {"allocatedResourceStatuses": {"storage": stage}}

    @staticmethod
    def _stage(claim):
        return claim["status"].get("allocatedResourceStatuses", {}).get("storage")

    @staticmethod
    def _allocated(claim):
        return claim["status"].get("allocatedResources", {}).get("storage")


class OlderResizer(Resizer):
    """Without RecoverVolumeExpansionFailure: no target, no stage, and errors only as events."""

    def _choose(self, claim, volume):
        request = claim["spec"]["resources"]["requests"]["storage"]
        has_grown = in_bytes(volume["spec"]["capacity"]["storage"]) >= in_bytes(request)
        return None if has_grown and self._awaits_node(claim) else request

    def _mark_start(self, claim):
        self.report(condition("Resizing"), dropping=OF_RESIZING)

    def _mark_for_node(self):
        self.report(condition("FileSystemResizePending", AWAITS_POD), dropping=OF_RESIZING)

    def _mark_node_start(self):
        assert self._awaits_node(self.claim()), "the disk has not grown"

    def _mark_error(self, side, code, error):
        pass

    def _mark_done(self):
        self.report(dropping=OF_RESIZING, capacity={"storage": self.target})

    @staticmethod
    def _awaits_node(claim):
        conditions = claim["status"].get("conditions", [])
        return any(it["type"] == "FileSystemResizePending" for it in conditions)


class Modifier(Sidecar):
    """The part of the resizer that gives a volume its attributes class."""

    def finds_no_class(self):
        """It does not record which class it looked for."""
        self.say("VolumeModifyFailed", f'VAC "{self._wanted()}" does not exist.')
        self.report(modifyVolumeStatus={"status": "Pending"})

    def takes_up(self):
        """The error of an earlier class stays among the conditions."""
        wanted = self._wanted()
        self.report(
            condition("ModifyingVolume", f'Modifying volume to "{wanted}" is in progress.'),
            modifyVolumeStatus={"status": "InProgress", "targetVolumeAttributesClassName": wanted},
        )
        self.say(
            "VolumeModify", f"external resizer is modifying volume {self.name} with vac {wanted}"
        )

    def succeeds(self):
        target = self._target()
        self.change_volume(volumeAttributesClassName=target)
        self.report(
            dropping=OF_MODIFYING, modifyVolumeStatus=None, currentVolumeAttributesClassName=target
        )
        done = f"external resizer modified volume {self.name} with vac {target} successfully"
        self.say("VolumeModifySuccessful", done)

    def fails(self, code, description):
        target, is_uncertain = self._target(), code in UNCERTAIN
        outlook = "is still in progress." if is_uncertain else "failed. Waiting for retry."
        status = "Infeasible" if code == "InvalidArgument" else "InProgress"
        self.report(
            condition("ModifyingVolume", f'Modifying volume to "{target}" {outlook}'),
            condition("ModifyVolumeError", description, reason=code),
            modifyVolumeStatus={"status": status},
        )
        still = f". Still modifying to VAC {target}" if is_uncertain else ""
        self.say("VolumeModifyFailed", f"{RpcError(code, description)}{still}")

    def _wanted(self):
        return self.claim()["spec"]["volumeAttributesClassName"]

    def _target(self):
        return self.claim()["status"]["modifyVolumeStatus"]["targetVolumeAttributesClassName"]


def lacking(feature, capability):
    return (
        f"CSI driver does not support {feature}: controller {capability} capability is not reported"
    )


def about_source(kind, error):
    return f"error getting handle for DataSource Type {kind} by Name source: {error}"


# The provisioner tries these again too, but only another claim or class would end them.
FINAL_ERRORS = {
    "no_provisioning": lacking("dynamic provisioning", "CREATE_DELETE_VOLUME"),
    "no_clones": lacking("clone operations", "CLONE_VOLUME"),
    "no_snapshots": lacking("snapshot restore", "CREATE_DELETE_SNAPSHOT"),
    "no_attributes": lacking("VolumeAttributesClass", "MODIFY_VOLUME"),
    "selector": "claim Selector is not supported",
    "small_clone": about_source(
        "PersistentVolumeClaim",
        "error, new PVC request must be greater than or equal in size to the specified PVC data "
        "source, requested 1073741824 but source is 2147483648",
    ),
    "clone_of_another_mode": about_source(
        "PersistentVolumeClaim",
        "the source PVC and destination PVCs must have the same volume mode for cloning.  Source "
        "is Block, but new PVC requested Filesystem",
    ),
    "small_restore": about_source(
        "VolumeSnapshot",
        "requested volume size 1073741824 is less than the size 2147483648 for the source "
        "snapshot source",
    ),
    "snapshot_of_another_driver": about_source(
        "VolumeSnapshot",
        "snapshotcontent content for snapshot source is not handled by CSI driver of "
        "StorageClass fast",
    ),
    "unknown_parameter": "failed to strip CSI Parameters of prefixed keys: found unknown parameter "
    'key "csi.storage.k8s.io/fs-type" with reserved namespace csi.storage.k8s.io/',
    "two_file_systems": 'fstype specified in parameters with both "fstype" and '
    '"csi.storage.k8s.io/fstype" keys',
    "attributes_of_another_driver": "VAC gold referenced in PVC is for driver a.example.com which "
    "does not match driver name b.example.com",
    "bad_argument": RpcError("InvalidArgument", "iops must be at least 100"),
    "too_large": RpcError("OutOfRange", "the largest disk has 64Ti"),
}
PASSING_ERRORS = {
    "snapshot_not_ready": about_source("VolumeSnapshot", "snapshot source is not Ready"),
    "snapshot_not_bound": about_source("VolumeSnapshot", "snapshot source not bound"),
    "no_topology": "error generating accessibility requirements: no available topology found",
    "no_secret": 'error getting secret key in namespace shop: secrets "key" not found',
    "time_out": RpcError("DeadlineExceeded", "context deadline exceeded"),
    "quota": RpcError("ResourceExhausted", "the project has no disks left"),
}


class Provisioner(Sidecar):
    def fails(self, error):
        claim = f"{self.namespace}/{self.name}"
        self.say("Provisioning", f'External provisioner is provisioning volume for claim "{claim}"')
        if isinstance(error, RpcError) and error.code == "InvalidArgument":
            delay = "Volume provisioning failed with infeasible error. Retries will be delayed."
            error = f"{delay} {error}"
        self.say("ProvisioningFailed", str(error))
