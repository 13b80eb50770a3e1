"""A stand-in for the snapshot controller and a driver's sidecar.

It follows the logic and the error texts of kubernetes-csi/external-snapshotter 8.6, which cannot be
installed here. It leaves out group snapshots, imported content, secrets and the retries' back-off.
"""

import contextlib
import json
import re
import threading
import time

from . import custom_resources
from .api import now
from .node import losing_races
from .processes import until

API_VERSION = "snapshot.storage.k8s.io/v1"
PREFIX = "snapshot.storage.kubernetes.io/"
IS_DEFAULT = f"{PREFIX}is-default-class"
BEING_DELETED = f"{PREFIX}volumesnapshot-being-deleted"
# The finalizers of a snapshot, of its content and of its claim.
AS_SOURCE = f"{PREFIX}volumesnapshot-as-source-protection"
BOUND = f"{PREFIX}volumesnapshot-bound-protection"
CONTENT_BOUND = f"{PREFIX}volumesnapshotcontent-bound-protection"
CLAIM_AS_SOURCE = f"{PREFIX}pvc-as-source-protection"
UNITS = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def record(*required, **properties):
    return {"type": "object", "required": required, "properties": properties}


def checked(schema, rule):
    return schema | {"x-kubernetes-validations": [{"rule": rule}]}


def one_fixed_source(first, second):
    fixed = checked(TEXT, "self == oldSelf")
    source = record(**{first: fixed, second: fixed})
    return checked(source, f"has(self.{first}) != has(self.{second})")


TEXT = {"type": "string"}
ANY = custom_resources.ANY_FIELDS
POLICY = TEXT | {"enum": ["Delete", "Retain"]}
SNAPSHOT_SPEC = record(
    "source",
    source=one_fixed_source("persistentVolumeClaimName", "volumeSnapshotContentName"),
    volumeSnapshotClassName=TEXT | {"minLength": 1},
)
CONTENT_SPEC = record(
    *("deletionPolicy", "driver", "source", "volumeSnapshotRef"),
    deletionPolicy=POLICY,
    driver=TEXT,
    source=one_fixed_source("volumeHandle", "snapshotHandle"),
    volumeSnapshotRef=ANY,
    volumeSnapshotClassName=TEXT,
)
CLASS = record(
    *("deletionPolicy", "driver"),
    deletionPolicy=POLICY,
    driver=TEXT,
    parameters={"type": "object", "additionalProperties": TEXT},
)
KINDS = {
    "volumesnapshots": ("VolumeSnapshot", "Namespaced", SNAPSHOT_SPEC),
    "volumesnapshotcontents": ("VolumeSnapshotContent", "Cluster", CONTENT_SPEC),
    "volumesnapshotclasses": ("VolumeSnapshotClass", "Cluster", None),
}


def install(api):
    def are_served():
        return all(custom_resources.is_served(api, API_VERSION, plural) for plural in KINDS)

    if are_served():
        return
    for plural, (kind, scope, spec) in KINDS.items():
        schema = record("spec", spec=spec, status=ANY) if spec else CLASS
        subresources = {"status": {}} if spec else {}
        custom_resources.define(
            api, API_VERSION, plural, kind, scope, schema, subresources=subresources
        )
    until(are_served, "the snapshot kinds to be served")


def uninstall(api):
    custom_resources.undefine(api, API_VERSION, *KINDS)


@contextlib.contextmanager
def serving(api, on_snapshot=lambda volume, handle: None):
    """Gives the running `Controller`, which calls `on_snapshot` at the moment of each snapshot.

    Afterwards the objects are deleted, but the kinds stay: for five seconds after a kind is
    defined, the server delays each create by two.
    """
    install(api)
    try:
        with Controller(api, on_snapshot) as controller:
            yield controller
    finally:
        for plural in KINDS:
            for found in api.objects(plural).list():
                api.beside(plural, found).purge(found["metadata"]["name"])


def add(objects, kind, name, metadata=None, **fields):
    return objects.create(name, metadata, apiVersion=API_VERSION, kind=kind, **fields)


def add_class(api, name, driver, default=False, policy="Delete"):
    metadata = {"annotations": {IS_DEFAULT: "true"}} if default else {}
    classes = api.objects("volumesnapshotclasses")
    add(classes, "VolumeSnapshotClass", name, metadata, driver=driver, deletionPolicy=policy)


def add_snapshot(api, namespace, name, claim, snapshot_class=None):
    spec = {"source": {"persistentVolumeClaimName": claim}}
    spec["volumeSnapshotClassName"] = snapshot_class
    add(api.objects("volumesnapshots", namespace), "VolumeSnapshot", name, spec=spec)


class SyncError(Exception):
    """Its text goes into an object's status, and the object is tried again."""


class Controller:
    def __init__(self, api, on_snapshot):
        self.api, self.on_snapshot = api, on_snapshot
        self.contents = api.objects("volumesnapshotcontents")
        self.classes = api.objects("volumesnapshotclasses")
        self.volumes = api.objects("persistentvolumes")
        # The size of each snapshot on the storage system, by its handle.
        self.stored = {}
        self.has_sidecar = True
        # The gRPC code and text with which the driver answers CreateSnapshot, if it fails.
        self.driver_error = None
        # Whether the driver, having cut a snapshot, still says that it is not ready.
        self.is_uploading = False
        self._turn, self._stopping = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._error = None

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        if self._error:
            raise self._error

    def paused(self):
        """Inside this `with`, the cluster has the kinds but no controller."""
        return self._turn

    def handle_of(self, namespace, name):
        """None until the snapshot has been cut."""
        snapshot = self.api.objects("volumesnapshots", namespace).get(name)
        content = snapshot and self.contents.get(content_name(snapshot))
        return content and content.get("status", {}).get("snapshotHandle")

    def _run(self):
        try:
            while not self._stopping.wait(0.1):
                with self._turn:
                    self._sync_all()
        except Exception as error:
            self._error = error

    def _sync_all(self):
        for snapshot in self.api.objects("volumesnapshots").list():
            with losing_races():
                self._sync_snapshot(snapshot)
        for content in self.contents.list() if self.has_sidecar else []:
            with losing_races():
                self._sync_content(content)

    # The controller.

    def _sync_snapshot(self, snapshot):
        snapshots = self.api.beside("volumesnapshots", snapshot)
        class_name = snapshot["spec"].get("volumeSnapshotClassName")
        try:
            if not class_name:
                spec = {"volumeSnapshotClassName": self._default_class(snapshot)}
                snapshots.patch(name_of(snapshot), spec=spec)
            elif is_deleted(snapshot):
                self._finalize(snapshot)
            elif of_class := self.classes.get(class_name):
                self._take(snapshot, of_class)
            else:
                missing = f'volumesnapshotclass.snapshot.storage.k8s.io "{class_name}" not found'
                raise SyncError(f"Failed to get snapshot class with error {missing}")
        except SyncError as error:
            set_error(snapshots, snapshot, str(error))

    def _default_class(self, snapshot):
        with prefixed("Failed to set default snapshot class with error"):
            csi = self._volume_of(snapshot)["spec"].get("csi")
            if not csi:
                key = "{namespace}/{name}".format_map(snapshot["metadata"])
                raise SyncError(f"snapshotting non-CSI volumes is not supported, snapshot:{key}")
            defaults = [
                name_of(it)
                for it in self.classes.list()
                if it["driver"] == csi["driver"] and annotation(it, IS_DEFAULT) == "true"
            ]
            if not defaults:
                raise SyncError("cannot find default snapshot class")
            if len(defaults) > 1:
                raise SyncError(f"{len(defaults)} default snapshot classes were found")
        return defaults[0]

    def _claim_of(self, snapshot):
        return self.api.beside("persistentvolumeclaims", snapshot).get(claim_name(snapshot))

    def _volume_of(self, snapshot):
        claim, name = self._claim_of(snapshot), claim_name(snapshot)
        if not claim:
            raise SyncError(f"failed to retrieve PVC {name} from the lister: not found")
        if claim["status"]["phase"] != "Bound":
            unbound = f"the PVC {name} is not yet bound to a PV"
            raise SyncError(f"{unbound}, will not attempt to take a snapshot")
        if not (volume := self.volumes.get(claim["spec"]["volumeName"])):
            raise SyncError("failed to retrieve PV from the API server: not found")
        return volume

    def _take(self, snapshot, of_class):
        snapshots = self.api.beside("volumesnapshots", snapshot)
        content = self.contents.get(content_name(snapshot))
        is_erased = content and content["spec"]["deletionPolicy"] == "Delete"
        set_finalizers(snapshots, snapshot, add=[AS_SOURCE, *[BOUND] * bool(is_erased)])
        if is_ready(snapshot):
            self._release_claim(snapshot)
            if not content:
                snapshots.set_status(name_of(snapshot), readyToUse=False)
                raise SyncError("VolumeSnapshotContent is missing")
            return
        content = content or self._create_content(snapshot, of_class)
        of_content = content.get("status", {})
        status = {
            "boundVolumeSnapshotContentName": name_of(content),
            "readyToUse": is_ready(content),
            "error": of_content.get("error"),
        }
        if "snapshotHandle" in of_content:
            cut_at = time.gmtime(of_content["creationTime"] // 10**9)
            status["creationTime"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", cut_at)
            status["restoreSize"] = quantity(of_content["restoreSize"])
        update_status(snapshots, snapshot, **status)

    def _create_content(self, snapshot, of_class):
        """As in the real controller, nothing compares the class's driver with the volume's."""
        with prefixed("Failed to create snapshot content with error"):
            if not (claim := self._claim_of(snapshot)):
                raise SyncError("cannot get claim from snapshot")
            if is_deleted(claim) and CLAIM_AS_SOURCE not in finalizers(claim):
                raise SyncError("cannot add finalizer on claim because it is being deleted")
            claims = self.api.beside("persistentvolumeclaims", claim)
            set_finalizers(claims, claim, add=[CLAIM_AS_SOURCE])
            volume = self._volume_of(snapshot)
            if "csi" not in volume["spec"]:
                name = name_of(volume)
                raise SyncError(f"cannot find CSI PersistentVolumeSource for volume {name}")
        spec = {key: of_class[key] for key in ("driver", "deletionPolicy")} | {
            "source": {"volumeHandle": volume["spec"]["csi"]["volumeHandle"]},
            "volumeSnapshotClassName": name_of(of_class),
            "volumeSnapshotRef": {k: snapshot["metadata"][k] for k in ("namespace", "name", "uid")},
        }
        name, metadata = content_name(snapshot), {"finalizers": [CONTENT_BOUND]}
        return add(self.contents, "VolumeSnapshotContent", name, metadata, spec=spec)

    def _release_claim(self, snapshot):
        claim = self._claim_of(snapshot)
        if not claim or CLAIM_AS_SOURCE not in finalizers(claim):
            return
        others = self.api.beside("volumesnapshots", snapshot).list()
        unready = [it for it in others if name_of(it) != name_of(snapshot) and not is_ready(it)]
        if name_of(claim) not in map(claim_name, unready):
            claims = self.api.beside("persistentvolumeclaims", claim)
            set_finalizers(claims, claim, remove=[CLAIM_AS_SOURCE])

    def _finalize(self, snapshot):
        content = self.contents.get(content_name(snapshot))
        if content and self._is_being_restored(snapshot):
            return
        is_erased = content and content["spec"]["deletionPolicy"] == "Delete"
        if content:
            self.contents.patch(name_of(content), metadata={"annotations": {BEING_DELETED: "yes"}})
        if is_erased:
            self.contents.delete(name_of(content))
        self._release_claim(snapshot)
        snapshots = self.api.beside("volumesnapshots", snapshot)
        set_finalizers(snapshots, snapshot, remove=[AS_SOURCE, *[BOUND] * (not is_erased)])

    def _is_being_restored(self, snapshot):
        source = {"apiGroup": API_VERSION.partition("/")[0], "kind": "VolumeSnapshot"}
        source["name"] = name_of(snapshot)
        return any(
            claim["spec"].get("dataSource") == source and claim["status"]["phase"] == "Pending"
            for claim in self.api.beside("persistentvolumeclaims", snapshot).list()
        )

    # The sidecar and its driver.

    def _sync_content(self, content):
        handle = f"snapshot-{content['spec']['volumeSnapshotRef']['uid']}"
        if is_deleted(content) and annotation(content, BEING_DELETED):
            if content["spec"]["deletionPolicy"] == "Delete":
                self.stored.pop(handle, None)
            set_finalizers(self.contents, content, remove=[CONTENT_BOUND])
        elif not is_ready(content):
            try:
                self._create_snapshot(content, handle)
            except SyncError as error:
                set_error(self.contents, content, f"Failed to create snapshot: {error}")

    def _create_snapshot(self, content, handle):
        spec = content["spec"]
        if not self.classes.get(spec["volumeSnapshotClassName"]):
            raise SyncError("failed to get input parameters to create snapshot: class not found")
        source = {"driver": spec["driver"], "volumeHandle": spec["source"]["volumeHandle"]}
        volumes = self.volumes.list()
        volume = next((v for v in volumes if source.items() <= csi_of(v).items()), None)
        if error := self.driver_error or (not volume and ("NotFound", "no such volume")):
            answer = json.dumps("rpc error: code = {} desc = {}".format(*error))
            disk = source["volumeHandle"]
            raise SyncError(f"failed to take snapshot of the volume {disk}: {answer}")
        if handle not in self.stored:
            self.on_snapshot(volume, handle)
            self.stored[handle] = size_in_bytes(volume["spec"]["capacity"]["storage"])
        update_status(
            self.contents,
            content,
            snapshotHandle=handle,
            creationTime=content.get("status", {}).get("creationTime", time.time_ns()),
            restoreSize=self.stored[handle],
            readyToUse=not self.is_uploading,
            error=None,
        )


@contextlib.contextmanager
def prefixed(words):
    try:
        yield
    except SyncError as error:
        raise SyncError(f"{words} {error}") from error


def set_error(objects, found, message):
    if found.get("status", {}).get("error", {}).get("message") != message:
        objects.set_status(name_of(found), error={"message": message, "time": now()})


def update_status(objects, found, **status):
    if any(found.get("status", {}).get(key) != value for key, value in status.items()):
        objects.set_status(name_of(found), **status)


def set_finalizers(objects, found, add=(), remove=()):
    wanted = [it for it in dict.fromkeys([*finalizers(found), *add]) if it not in remove]
    if wanted != finalizers(found):
        version = found["metadata"]["resourceVersion"]
        objects.patch(name_of(found), metadata={"finalizers": wanted, "resourceVersion": version})


def size_in_bytes(size):
    number, unit = re.fullmatch(r"(\d+)(\D*)", size).groups()
    return int(number) * UNITS[unit]


def quantity(size):
    unit = next(it for it in ("Gi", "Mi", "Ki", "") if size % UNITS[it] == 0)
    return f"{size // UNITS[unit]}{unit}"


def name_of(found):
    return found["metadata"]["name"]


def content_name(snapshot):
    return f"snapcontent-{snapshot['metadata']['uid']}"


def claim_name(snapshot):
    return snapshot["spec"]["source"]["persistentVolumeClaimName"]


def csi_of(volume):
    return volume["spec"].get("csi", {})


def annotation(found, key):
    return found["metadata"].get("annotations", {}).get(key)


def finalizers(found):
    return found["metadata"].get("finalizers", [])


def is_deleted(found):
    return "deletionTimestamp" in found["metadata"]


def is_ready(found):
    return found.get("status", {}).get("readyToUse", False)
