"""A simulated node whose volumes are folders, and which really runs the mover's program on them."""

import posixpath
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import provisioners
from .api import now
from .node import Node, losing_races
from .processes import clean_environment, die_with_parent
from .provisioners import DISKS, PROVISIONED_BY

SHARES = "files.example.com/nfs"
SHARE = {"server": "files.example.com", "path": "/exports"}
REPORT = "/dev/termination-log"


def is_mover(pod):
    return pod["spec"]["containers"][0]["name"] == "mover"


def is_copying(pod):
    return is_mover(pod) and pod["spec"]["containers"][0]["args"][0] == "copy"


class FileNode(Node):
    def __init__(self, api, folder):
        super().__init__(api, {})
        self.folder, self.seconds_between_turns = folder, 0.05
        (folder / "exports").mkdir(parents=True)
        # While this is set, a mover that is to copy looks as if it runs, and does nothing.
        self.stalls_copies = False
        # Returns the folder that a new claim's data source stands for.
        self.files_of_source = self._files_of_source_claim
        self._movers = {}

    def __exit__(self, *ending):
        try:
            super().__exit__(*ending)
        finally:
            for process, _ in self._movers.values():
                process.kill()
                process.wait()

    def files_of(self, source):
        """`source` is the spec of a volume, or one of a pod's volumes."""
        if "csi" in source:
            return self.folder / source["csi"]["volumeHandle"]
        if "nfs" in source:
            return self.folder / source["nfs"]["path"].lstrip("/")
        return Path(source["hostPath"]["path"])

    def files_of_claim(self, namespace, name):
        claim = self.api.objects("persistentvolumeclaims", namespace).get(name)
        volume = self.api.objects("persistentvolumes").get(claim["spec"]["volumeName"])
        return self.files_of(volume["spec"])

    def _files_of_source_claim(self, namespace, source):
        return self.files_of_claim(namespace, source["name"])

    def _serve(self, running):
        claims = self.api.objects("persistentvolumeclaims").list()
        provisioners.provision(self.api, claims, DISKS, self._new_disk)
        provisioners.provision(self.api, claims, SHARES, self._new_directory)
        provisioners.grow_disks(self.api, claims)
        for volume in provisioners.dispose(self.api, DISKS, SHARES):
            files = self.files_of(volume["spec"])
            if volume["metadata"]["annotations"][PROVISIONED_BY] == SHARES:
                files.rename(files.with_name(f"archived-{files.name}"))
            else:
                subprocess.run(["chmod", "-R", "u+w", files], check=True)
                shutil.rmtree(files)

    def _new_disk(self, claim):
        disk = {"csi": {"driver": DISKS, "volumeHandle": claim["metadata"]["uid"]}}
        self.files_of(disk).mkdir(exist_ok=True)
        if source := claim["spec"].get("dataSource"):
            files = self.files_of_source(claim["metadata"]["namespace"], source)
            subprocess.run(["cp", "-a", f"{files}/.", self.files_of(disk)], check=True)
        return disk

    def _new_directory(self, claim):
        name = "{namespace}-{name}-pvc-{uid}".format_map(claim["metadata"])
        directory = {"nfs": SHARE | {"path": posixpath.join(SHARE["path"], name)}}
        self.files_of(directory).mkdir(exist_ok=True)
        return directory

    def _mount_error(self, pod, pods):
        return None

    def _tend_pod(self, pod, pods):
        uid, is_deleted = pod["metadata"]["uid"], "deletionTimestamp" in pod["metadata"]
        if is_deleted and uid in self._movers:
            process, _ = self._movers.pop(uid)
            process.terminate()
            process.wait()
        if is_deleted or not is_mover(pod) or pod["status"]["phase"] == "Pending":
            super()._tend_pod(pod, pods)
        elif pod["status"]["phase"] == "Running" and not (self.stalls_copies and is_copying(pod)):
            if uid not in self._movers:
                self._movers[uid] = self._start(pod)
            self._report_ending(pod, *self._movers[uid])

    def _start(self, pod):
        """The folders take the place of the mount points among the arguments."""
        container, output = pod["spec"]["containers"][0], Path(tempfile.mkdtemp(dir=self.folder))
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        paths = {REPORT: output / "report"}
        for mount in container.get("volumeMounts", []):
            volume, namespace = volumes[mount["name"]], pod["metadata"]["namespace"]
            claim = volume.get("persistentVolumeClaim", {}).get("claimName")
            files = self.files_of_claim(namespace, claim) if claim else self.files_of(volume)
            paths[mount["mountPath"]] = files
        words = [it.replace("$$", "$") for it in container["command"][1:] + container["args"]]
        with (output / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-S", *(paths.get(word, word) for word in words)],
                stdout=log,
                stderr=log,
                env=clean_environment(output),
                preexec_fn=die_with_parent,
            )
        return process, output

    def _report_ending(self, pod, process, output):
        if (code := process.poll()) is None:
            return
        message = (output / ("log" if code else "report")).read_text()
        self.end_container(pod, code, message)

    def end_container(self, pod, code, message=""):
        ending = {"exitCode": code, "reason": "Error" if code else "Completed", "message": message}
        status = pod["status"]["containerStatuses"][0] | {"state": {"terminated": ending}}
        ready = {"type": "Ready", "status": "False", "lastTransitionTime": now()}
        with losing_races():
            self.api.beside("pods", pod).set_status(
                pod["metadata"]["name"],
                phase="Failed" if code else "Succeeded",
                conditions=[ready],
                containerStatuses=[status | {"ready": False}],
            )
