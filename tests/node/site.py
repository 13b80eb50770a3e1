"""One test's use of the real node. Tests have it to themselves, one after another."""

import secrets

from ..bed.processes import until
from ..bed.real_node.cluster import NODE
from ..bed.real_node.disks import PROVISIONER, Disks, Provisioner
from ..data.site import Apps
from ..kubernetes.site import Site

APP = "localhost/app:1"


class NodeSite(Apps, Site):
    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.box, self.runtime, self.disks = cluster.box, cluster.runtime, Disks(cluster.box)
        self.provisioner = Provisioner(self.api, self.disks)

    def __enter__(self):
        self.provisioner.__enter__()
        return self

    def __exit__(self, *ending):
        try:
            self.provisioner.__exit__(*ending)
        finally:
            self.clear()

    def clear(self):
        """Returns once no container runs and nothing is mounted."""

        def is_idle():
            # A controller may have made one more pod as it was deleted.
            Site.clear(self)
            running = self.runtime.running()
            for container in running:
                self.runtime.kill(container, check=False)
            return not running and "/var/lib/kubelet/pods/" not in self.box.mounts()

        until(is_idle, "the node to end its pods")
        for name in self.disks.names():
            self.disks.erase(name)

    def move_to(self, namespace):
        self.namespace = namespace
        self.claims, self.pods = self.objects("persistentvolumeclaims"), self.objects("pods")
        self.cluster.write_kubeconfig(self.kubeconfig, namespace=namespace)

    def add_disk_class(self, name, fs="ext4", **fields):
        """It waits for a pod, unless told otherwise. xfs needs claims of at least 300Mi."""
        usual = {"volumeBindingMode": "WaitForFirstConsumer", "parameters": {"fsType": fs}}
        return self.add_class(name, provisioner=PROVISIONER, **usual | fields)

    def files_of(self, claim_name, namespace=None):
        claim = self._in(namespace, "persistentvolumeclaims").get(claim_name)
        return self.files_of_volume(claim["spec"]["volumeName"])

    def files_of_volume(self, name):
        return self.box.path(self.volumes.get(name)["spec"]["local"]["path"])

    def start_pod(self, command, claims=None, name=None, namespace=None, **spec):
        """Takes the arguments of `app_spec`, and returns the pod's name."""
        name = name or f"app-{secrets.token_hex(3)}"
        until(lambda: self._in(namespace, "serviceaccounts").get("default"), "the default account")
        spec = app_spec(command, claims, **{"restartPolicy": "Never"} | spec)
        self._in(namespace, "pods").create(name, spec=spec)
        return name

    def await_pod(self, name, *phases, namespace=None):
        """Returns the pod once it is in one of these phases."""

        def arrived():
            pod = self._in(namespace, "pods").get(name)
            return pod and pod["status"]["phase"] in phases and pod

        return until(arrived, f"pod {name} to be {' or '.join(phases)}")

    def run_pod(self, command, claims=None, namespace=None, **spec):
        """Returns the log of a pod that succeeded, and is gone."""
        name = self.start_pod(command, claims, namespace=namespace, **spec)
        pod = self.await_pod(name, "Succeeded", "Failed", namespace=namespace)
        log = self.log_of(name, namespace)
        assert pod["status"]["phase"] == "Succeeded", log
        self._in(namespace, "pods").delete(name)
        return log

    def log_of(self, pod_name, namespace=None):
        """As text, though `request` would parse a log that starts with a brace."""
        path = f"{self._in(namespace, 'pods').path}/{pod_name}/log"
        reply = self.api.pool.urlopen("GET", path, headers=self.api.headers)
        assert reply.status == 200, reply.data
        return reply.data.decode()

    def kill_pod(self, name, namespace=None):
        """Sends SIGKILL to its containers. Its status may lag, so this asks the node for them."""
        uid = self._in(namespace, "pods").get(name)["metadata"]["uid"]
        for container in until(lambda: self.runtime.running_in(uid), f"pod {name} to run"):
            self.runtime.kill(container)

    def stats(self):
        return self.api.request("GET", f"/api/v1/nodes/{NODE}/proxy/stats/summary")

    def _in(self, namespace, plural):
        return self.api.objects(plural, namespace or self.namespace)


def app_spec(command, claims=None, **spec):
    """A pod that runs a shell script or a list of words. `claims` maps mount paths to names."""
    mounts, volumes = [], []
    for number, (path, claim) in enumerate((claims or {}).items()):
        mounts.append({"name": f"data-{number}", "mountPath": path})
        volumes.append({"name": f"data-{number}", "persistentVolumeClaim": {"claimName": claim}})
    words = ["sh", "-ec", command] if isinstance(command, str) else command
    return {
        "containers": [{"name": "app", "image": APP, "command": words, "volumeMounts": mounts}],
        "volumes": volumes,
        "automountServiceAccountToken": False,
        # A container's first process ignores SIGTERM unless it handles it.
        "terminationGracePeriodSeconds": 1,
    } | spec
