"""What people and controllers do to the cluster, without our modules."""

import itertools

from ..bed.node import losing_races
from .history import CLAIMS, PODS, VOLUMES
from .site import BARE_ACCOUNT, pod_spec_as

SIZE = "1Gi"
CONTROLLERS = ["deployment", "statefulset", "statefulset with a template"]
CLAIM_SPEC = {
    "accessModes": ["ReadWriteOnce"],
    "resources": {"requests": {"storage": SIZE}},
    "storageClassName": "",
}


def claim_name(colour):
    """As a StatefulSet of that name would name its first pod's claim."""
    return f"data-{colour}-0"


def colour_of(claim):
    return claim.name.split("-")[1]


class Outside:
    """Each claim has at most one controller, whose pods have a service account of their own.

    While that account is missing the server refuses the pods, which keeps open the gap between an
    old pod and its successor.
    """

    def __init__(self, site, wishes):
        self.site, self.api, self.history, self.wishes = site, site.api, site.history, wishes
        self.controllers, self.scaled_up, self.in_gap = {}, set(), set()
        self._numbers = itertools.count()

    def start_afresh(self, volume, claim, policy):
        """Puts a new volume and its claim in place of whatever has their names."""
        self.site.volumes.purge(volume)
        self.remove_controller(claim)
        self.end_pods(claim)
        self.delete_claim(claim)
        self._beside(CLAIMS, claim).purge(claim.name)
        self.wishes.note_policy(volume, policy, self.history.mark())
        spec = {
            "capacity": {"storage": SIZE},
            "accessModes": CLAIM_SPEC["accessModes"],
            "hostPath": {"path": self.site.new_disk()},
            "persistentVolumeReclaimPolicy": policy,
            "claimRef": claim._asdict(),
        }
        with losing_races():
            self.site.volumes.create(volume, spec=spec)
            self._beside(CLAIMS, claim).create(claim.name, spec=CLAIM_SPEC | {"volumeName": volume})

    def set_policy_to_delete(self, volume):
        self.wishes.note_policy(volume, "Delete", self.history.mark())
        with losing_races():
            self.site.volumes.patch(volume, spec={"persistentVolumeReclaimPolicy": "Delete"})

    def delete_claim(self, claim):
        claims = self._beside(CLAIMS, claim)
        if found := claims.get(claim.name):
            uid = found["metadata"]["uid"]
            self.wishes.unwanted_claims.add(uid)
            with losing_races():
                path = f"{claims.path}/{claim.name}"
                self.api.request("DELETE", path, {"preconditions": {"uid": uid}})

    def lose_claim(self, claim):
        """All of it between two of a task's requests: its volume is then Released, or erased."""
        self.delete_claim(claim)
        self.stop_pods(claim)
        self.let_controllers_act()

    def start_bare_pod(self, claim):
        name = f"bare-{next(self._numbers)}"
        self._beside(PODS, claim).create(name, spec=pod_spec_as(BARE_ACCOUNT, claim.name))

    def start_controller(self, claim, kind):
        """Scales up the claim's controller instead, if it has one."""
        self.let_pods_return(claim)
        if claim in self.controllers:
            self._scale(claim, 1)
            return
        name, has_template = colour_of(claim), kind == "statefulset with a template"
        labels = {"app": name}
        pod = pod_spec_as(name, None if has_template else claim.name)
        spec = {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
        if has_template:
            template = {"metadata": {"name": "data"}, "spec": CLAIM_SPEC | {"volumeName": name}}
            spec["volumeClaimTemplates"] = [template]
        plural = "deployments" if kind == "deployment" else "statefulsets"
        self.controllers[claim] = self._beside(plural, claim)
        self.controllers[claim].create(name, spec=spec)
        self.scaled_up.add(claim)

    def scale_to_zero(self, claim):
        if claim in self.controllers:
            self._scale(claim, 0)

    def remove_controller(self, claim):
        if controllers := self.controllers.pop(claim, None):
            controllers.delete(colour_of(claim))
            self.scaled_up.discard(claim)

    def begin_to_stop_pods(self, claim):
        self._hold_pods_back(claim)
        pods = self._beside(PODS, claim)
        for pod in self.history.latest().pods_using(claim):
            with losing_races():
                self.api.request("DELETE", f"{pods.path}/{pod.key.name}")

    def stop_pods(self, claim):
        self._hold_pods_back(claim)
        self.end_pods(claim)

    def end_pods(self, claim):
        """Unless they are held back, a controller's pods return at once."""
        for pod in self.history.latest().pods_using(claim):
            self._beside(PODS, claim).delete(pod.key.name)

    def let_pods_return(self, claim):
        with losing_races():
            self._beside("serviceaccounts", claim).create(colour_of(claim))
        if claim not in self.in_gap:
            return
        self.in_gap.remove(claim)
        # Any change ends a controller's back-off.
        nudge = {"annotations": {"nudge": str(next(self._numbers))}}
        for plural in ("statefulsets", "replicasets"):
            objects = self._beside(plural, claim)
            for name in objects.names():
                with losing_races():
                    objects.patch(name, metadata=nudge)

    def let_controllers_act(self):
        """Only steers the sequence: the oracle holds whether or not they have finished."""
        self.history.mark()
        self.history.wait_for(lambda: not any(self._work_left(self.history.latest())), 2)

    def _work_left(self, now):
        for volume in now.all(VOLUMES):
            claim = now.claim(volume.claim)
            yield volume.phase == "Pending" or volume.is_being_erased
            yield volume.phase == "Bound" and not now.tenant(volume)
            yield volume.phase != "Bound" and volume.is_terminating
            if claim and claim.volume_name == volume.key.name and not claim.is_terminating:
                yield volume.phase in ("Available", "Bound") and claim.phase == "Pending"
        for claim in now.all(CLAIMS):
            yield claim.is_terminating and not now.pods_using(claim.key)
        for claim in self.controllers:
            pods = [pod for pod in now.pods_using(claim) if pod.has_controller]
            if claim not in self.scaled_up:
                yield not all(pod.is_terminating for pod in pods)
            elif claim not in self.in_gap and (found := now.claim(claim)):
                yield not pods and not found.is_terminating

    def _hold_pods_back(self, claim):
        self._beside("serviceaccounts", claim).delete(colour_of(claim))
        self.in_gap.add(claim)

    def _scale(self, claim, replicas):
        self.controllers[claim].patch(colour_of(claim), spec={"replicas": replicas})
        (self.scaled_up.add if replicas else self.scaled_up.discard)(claim)

    def _beside(self, plural, claim):
        return self.api.objects(plural, claim.namespace)
