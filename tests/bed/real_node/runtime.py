"""containerd, as the tests drive it behind the kubelet's back."""

from ..processes import until

CTR = ["ctr", "--namespace=k8s.io"]
IMPORTED = "/run/images-imported"


class Runtime:
    def __init__(self, box):
        self.box = box

    def start(self):
        """Returns at once, so that the images load while the control plane starts."""
        self.box.spawn("containerd")
        # ctr waits for containerd's socket.
        load = f"{' '.join(CTR)} --connect-timeout=60s images import /opt/images.tar"
        self.box.spawn("sh", "-c", f"{load} && touch {IMPORTED}")

    def await_images(self):
        until(self.box.path(IMPORTED).exists, f"the images (see the logs in {self.box.folder})")

    def running(self):
        """The ids of the containers, including each pod's pause container."""
        rows = map(str.split, self.box.run(*CTR, "tasks", "list").stdout.splitlines())
        return [row[0] for row in rows if row[-1] == "RUNNING"]

    def running_in(self, pod_uid):
        """Without the pause container."""
        labels = {"io.kubernetes.pod.uid": pod_uid, "io.cri-containerd.kind": "container"}
        wanted = ",".join(f'labels."{key}"=="{value}"' for key, value in labels.items())
        listed = self.box.run(*CTR, "containers", "list", "--quiet", wanted).stdout.split()
        return set(listed).intersection(self.running())

    def kill(self, container, check=True):
        self.box.run(*CTR, "tasks", "kill", "--signal=SIGKILL", container, check=check)
