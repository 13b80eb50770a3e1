"""Every state that the volumes, claims and pods have been in.

All kinds share one etcd, so resource versions put their changes in one order. The oracle asks what
held at a revision, and never depends on how fast a controller was.
"""

import itertools
import threading
from typing import NamedTuple

VOLUMES, CLAIMS, PODS = KINDS = "persistentvolumes", "persistentvolumeclaims", "pods"
MARKER = "marker"


class Key(NamedTuple):
    namespace: str | None
    name: str

    def __str__(self):
        return "/".join(filter(None, self))


class Stored:
    """One version of a volume, claim or pod."""

    def __init__(self, found):
        metadata, spec = found["metadata"], found.get("spec", {})
        self.key = Key(metadata.get("namespace"), metadata["name"])
        self.uid, self.revision = metadata["uid"], int(metadata["resourceVersion"])
        self.is_terminating = "deletionTimestamp" in metadata
        self.phase = found.get("status", {}).get("phase")

        reference = spec.get("claimRef", {})
        self.claim = Key(reference["namespace"], reference["name"]) if reference else None
        self.claim_uid = reference.get("uid")
        self.policy = spec.get("persistentVolumeReclaimPolicy")
        self.path = spec.get("hostPath", {}).get("path")

        self.volume_name = spec.get("volumeName")

        sources = [it.get("persistentVolumeClaim") for it in spec.get("volumes", [])]
        self.mounts = [Key(self.key.namespace, it["claimName"]) for it in sources if it]
        self.has_controller = "ownerReferences" in metadata

    @property
    def is_being_erased(self):
        return self.phase in ("Released", "Failed") and self.policy == "Delete"


class Snapshot:
    def __init__(self, objects):
        self.objects = objects

    def all(self, kind):
        return [it for (its_kind, _), it in self.objects.items() if it and its_kind == kind]

    def volume(self, name):
        return self.objects.get((VOLUMES, Key(None, name)))

    def claim(self, key):
        return self.objects.get((CLAIMS, key))

    def tenant(self, volume):
        """The claim that the volume is bound to, if that still exists."""
        claim = volume and self.claim(volume.claim)
        return claim if claim and claim.uid == volume.claim_uid else None

    def pods_using(self, claim):
        return [pod for pod in self.all(PODS) if claim in pod.mounts]


class History:
    """`markers` has, for each kind, the objects among which one is named MARKER."""

    def __init__(self, api, markers):
        self.api, self.markers = api, markers
        self._changes, self._marks = [], itertools.count()
        self._seen = {
            kind: int(objects.get(MARKER)["metadata"]["resourceVersion"])
            for kind, objects in markers.items()
        }
        self._news = threading.Condition()
        for kind in markers:
            threading.Thread(target=self._follow, args=[kind], daemon=True).start()

    def mark(self):
        """Returns a revision after all that has happened, up to which the history is complete."""
        note = {"annotations": {"mark": str(next(self._marks))}}
        marks = {
            kind: Stored(objects.patch(MARKER, metadata=note)).revision
            for kind, objects in self.markers.items()
        }
        arrived = self.wait_for(lambda: all(self._seen[it] >= marks[it] for it in marks), 60)
        assert arrived, "a watch has stopped"
        return min(marks.values())

    def wait_for(self, condition, seconds):
        with self._news:
            return self._news.wait_for(condition, seconds)

    def at(self, revision):
        changes = self._in_order()
        return Snapshot({what: it for when, what, it in changes if when <= revision})

    def latest(self):
        return self.at(float("inf"))

    def between(self, first, last):
        later = [when for when, _, _ in self._in_order() if first < when <= last]
        return [self.at(revision) for revision in [first, *later]]

    def versions(self, kind):
        return [it for _, (its_kind, _), it in self._in_order() if it and its_kind == kind]

    def _in_order(self):
        with self._news:
            return sorted(self._changes, key=lambda change: change[0])

    def _follow(self, kind):
        """Ends when the marker is deleted."""
        while True:
            path = f"{self.api.objects(kind).path}?watch=1&resourceVersion={self._seen[kind]}"
            for event in self.api.stream(path):
                assert event["type"] != "ERROR", event
                stored, is_gone = Stored(event["object"]), event["type"] == "DELETED"
                if stored.key.name == MARKER and is_gone:
                    return
                with self._news:
                    if stored.key.name != MARKER:
                        now = None if is_gone else stored
                        self._changes.append((stored.revision, (kind, stored.key), now))
                    self._seen[kind] = stored.revision
                    self._news.notify_all()
