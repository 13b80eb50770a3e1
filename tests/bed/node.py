"""A simulated node. A real kubelet would change the host's kernel settings.

It runs no container. From each pod's spec it decides what a kubelet would report: a mount succeeds
if a server exports the path, and an image behaves as its tag says (see IMAGE_FAULTS and
EXIT_CODES).
"""

import contextlib
import ipaddress
import threading
import time

from . import provisioners
from .api import ApiError, now

NAME = "simulated"
ADDRESS = "198.51.100.10"
POD_RANGE = "10.244.0.0/24"
HEARTBEAT_SECONDS = 10
CRASH_LOG = (
    "F1225 10:00:00.000000 1 provisioner.go:247] Error getting server version\ngoroutine 1\n"
)
IMAGE_FAULTS = {
    "missing": "rpc error: code = NotFound desc = failed to resolve reference: not found",
    "unreachable": "rpc error: code = Unknown desc = dial tcp 192.0.2.1:443: i/o timeout",
}
EXIT_CODES = {"succeeding": 0, "failing": 3}


def add_node(api, name, address, *pod_ranges):
    labels = {"kubernetes.io/hostname": name}
    status = {"addresses": [{"type": "InternalIP", "address": address}]}
    api.objects("nodes").create(
        name, {"labels": labels}, spec={"podCIDRs": pod_ranges}, status=status
    )


class Node:
    def __init__(self, api, exports, address=ADDRESS):
        self.api, self.address = api, address
        # The paths that each NFS server outside the cluster exports.
        self.exports = exports
        self.image_faults = dict(IMAGE_FAULTS)
        self.disposes = True
        self.unmounting_needs_server = True
        self.share_is_writable = True
        self.routes_to_services = True
        self.seconds_between_turns = 0.25
        self._told = set()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._error = None

    def __enter__(self):
        add_node(self.api, NAME, self.address, POD_RANGE)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        self.api.objects("nodes").delete(NAME)
        if self._error:
            raise self._error

    def _run(self):
        next_heartbeat = 0
        try:
            while not self._stopping.wait(self.seconds_between_turns):
                if time.monotonic() > next_heartbeat:
                    self._report_ready()
                    next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
                self._tend()
        except Exception as error:
            self._error = error

    def _report_ready(self):
        room = {"cpu": "8", "memory": "32Gi", "pods": "110"}
        ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": now()}
        nodes = self.api.objects("nodes")
        nodes.set_status(NAME, capacity=room, allocatable=room, conditions=[ready])

    def _tend(self):
        pods = [
            pod for pod in self.api.objects("pods").list() if pod["spec"].get("nodeName") == NAME
        ]
        for pod in pods:
            with losing_races():
                self._tend_pod(pod, pods)
        running = [pod for pod in pods if is_ready(pod)]
        with losing_races():
            self._serve(running)

    def _serve(self, running):
        provisioners.serve(self, running)

    def _tend_pod(self, pod, pods):
        name, here = pod["metadata"]["name"], self.api.beside("pods", pod)
        if "deletionTimestamp" in pod["metadata"]:
            may_hang = self.unmounting_needs_server and pod["status"]["phase"] != "Pending"
            if not (may_hang and self._mount_error(pod, pods)):
                here.delete(name)
        elif not is_ready(pod):
            container = pod["spec"]["containers"][0]
            state = self._container_state(pod, container, pods)
            runs = "running" in state["state"]
            status = {"name": container["name"], "image": container["image"], "imageID": ""}
            status |= {"ready": runs, "restartCount": 0} | state
            if pod["status"].get("containerStatuses", [{}])[0].get("state") != state["state"]:
                ready = {"type": "Ready", "status": str(runs), "lastTransitionTime": now()}
                phase = "Running" if runs or "lastState" in state else "Pending"
                if ending := state["state"].get("terminated"):
                    phase = "Failed" if ending["exitCode"] else "Succeeded"
                here.set_status(name, phase=phase, conditions=[ready], containerStatuses=[status])

    def _container_state(self, pod, container, pods):
        image = container["image"]
        tag = image.rpartition(":")[2]
        if error := self._mount_error(pod, pods):
            failed = 'MountVolume.SetUp failed for volume "share" : mount failed: exit status 32'
            self._tell(pod, "FailedMount", f"{failed}\nMounting command: mount\nOutput: {error}\n")
            return waiting("ContainerCreating")
        if container["imagePullPolicy"] == "Never":
            absent = f'Container image "{image}" is not present with pull policy of Never'
            return waiting("ErrImageNeverPull", absent)
        self._tell(pod, "Pulling", f'Pulling image "{image}"')
        if tag in self.image_faults:
            self._tell(pod, "Failed", f'Failed to pull image "{image}": {self.image_faults[tag]}')
            self._tell(pod, "Failed", "Error: ImagePullBackOff")
            return waiting("ImagePullBackOff", f'Back-off pulling image "{image}"')
        if tag in EXIT_CODES:
            reason = "Error" if EXIT_CODES[tag] else "Completed"
            return {"state": {"terminated": {"exitCode": EXIT_CODES[tag], "reason": reason}}}
        if tag == "crashing":
            ending = {"exitCode": 255, "reason": "Error", "message": CRASH_LOG}
            state = waiting("CrashLoopBackOff", "back-off 40s restarting failed container")
            return state | {"lastState": {"terminated": ending}, "restartCount": 3}
        return {"state": {"running": {"startedAt": now()}}}

    def _mount_error(self, pod, pods):
        share = provisioners.share_of(self.api, pod)
        if not share:
            return None
        server, path = share["server"], share["path"]
        exported = self.exports.get(server) or self._exported_in_cluster(server, share, pods)
        if exported is None and not is_address(server):
            return f"mount.nfs: Failed to resolve server {server}: Name or service not known"
        if exported is None:
            return "mount.nfs: Connection timed out"
        if path not in exported:
            reason = "reason given by server: No such file or directory"
            return f"mount.nfs: mounting {server}:{path} failed, {reason}"
        return None

    def _exported_in_cluster(self, address, share, pods):
        """The server's image exports each of its arguments with fsid=0."""
        for service in self.api.objects("services").list() if self.routes_to_services else []:
            spec = service["spec"]
            if spec.get("clusterIP") != address or 2049 not in [p["port"] for p in spec["ports"]]:
                continue
            for pod in filter(is_ready, pods):
                if spec["selector"].items() <= pod["metadata"].get("labels", {}).items():
                    is_v3 = "nfsvers=3" in share.get("mountOptions", [])
                    return pod["spec"]["containers"][0]["args"] if is_v3 else ["/"]
        return None

    def _tell(self, pod, reason, message):
        if (told := (pod["metadata"]["uid"], reason, message)) not in self._told:
            self._told.add(told)
            self.api.add_event("Pod", pod, reason, message)


@contextlib.contextmanager
def losing_races():
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409):
            raise


def waiting(reason, message=""):
    return {"state": {"waiting": {"reason": reason} | ({"message": message} if message else {})}}


def is_ready(pod):
    conditions = pod["status"].get("conditions", [])
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def is_address(text):
    with contextlib.suppress(ValueError):
        return bool(ipaddress.ip_address(text))
    return False
