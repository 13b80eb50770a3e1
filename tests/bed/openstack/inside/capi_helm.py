"""Stand-ins for Helm and the management cluster, under the real magnum-capi-helm driver."""

import time
from dataclasses import dataclass

from machines import fail_if_told, has_rolled_out, publish
from magnum_capi_helm import helm, kubernetes
from serving import knob

RELEASES = {}
SECRETS = {}


@dataclass
class Release:
    values: dict
    changed_at: float
    # That of the oldest master. None until there is one.
    version: str | None = None

    @property
    def is_ready(self):
        if not has_rolled_out(self.changed_at):
            return False
        if not (self.version and knob("upgrades_stall")):
            self.version = f"v{self.values['kubernetesVersion']}"
        return True


class Helm:
    def install_or_upgrade(self, name, chart, values, **_):
        old = RELEASES.get(name)
        if not old:
            publish("installs", name, "begun")
            time.sleep(knob("install_seconds"))
        fail_if_told("UPDATE" if old else "CREATE")
        RELEASES[name] = Release(values, time.monotonic(), old and old.version)
        publish("releases", name, values)

    def uninstall_release(self, name, **_):
        fail_if_told("DELETE")
        if name in RELEASES:
            RELEASES[name] = Release({}, time.monotonic())
        publish("releases", name, None)


def conditions(are_true, *names):
    return [{"type": name, "status": str(are_true)} for name in names]


def owner(resource):
    """The installed release that a resource belongs to, and the rest of the resource's name."""
    for name, release in list(RELEASES.items()):
        if release.values and resource.startswith(f"{name}-"):
            return release, resource.removeprefix(f"{name}-")
    return None, None


class ManagementCluster:
    def get_capi_cluster(self, name, namespace):
        release = RELEASES.get(name)
        if not release or (not release.values and has_rolled_out(release.changed_at)):
            return None
        is_up = bool(release.values and (release.is_ready or release.version))
        # Cluster API serializes both fields before it has a value for them.
        endpoint = {"host": "192.0.2.1", "port": 6443} if is_up else {"host": "", "port": 0}
        status = conditions(is_up, "InfrastructureReady", "ControlPlaneReady", "Ready")
        return {"spec": {"controlPlaneEndpoint": endpoint}, "status": {"conditions": status}}

    def get_capi_openstackcluster(self, name, namespace):
        return {"status": {"ready": True}}

    def get_k8s_control_plane(self, resource, namespace):
        release, _ = owner(resource)
        if not release:
            return None
        count = release.values["controlPlane"]["machineCount"]
        healthy = ("MachinesReady", "Ready", "EtcdClusterHealthy", "ControlPlaneComponentsHealthy")
        status = {"conditions": conditions(release.is_ready, *healthy)}
        status |= dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas"), count)
        status |= {"version": release.version} if release.version else {}
        spec = {"replicas": count, "version": f"v{release.values['kubernetesVersion']}"}
        return {"spec": spec, "status": status}

    def get_machine_deployment(self, resource, namespace):
        release, name = owner(resource)
        groups = release.values["nodeGroups"] if release else []
        group = next((it for it in groups if it["name"] == name), None)
        if not group:
            return None
        if not release.is_ready or group["machineCount"] > knob("most_nodes"):
            phase = "ScalingUp"
        else:
            phase = "Failed" if name in knob("broken") else "Running"
        return {"status": {"phase": phase, "conditions": conditions(phase == "Running", "Ready")}}

    def get_addons_by_label(self, labels, namespace):
        phase = "Failed" if "addon" in knob("broken") else "Deployed"
        return [{"metadata": {"name": "dashboard"}, "status": {"phase": phase}}]

    def get_all_machines_by_label(self, labels, namespace):
        """Asked only of a group that is being deleted, whose machines take a while to go."""
        release = RELEASES.get(labels["capi.stackhpc.com/cluster"])
        return [{}] if release and not has_rolled_out(release.changed_at) else []

    def ensure_namespace(self, namespace):
        pass

    def apply_secret(self, name, secret, namespace):
        SECRETS[name] = secret["stringData"]

    def get_secret_value(self, name, namespace, key):
        return SECRETS.get(name, {}).get(key)

    def delete_all_secrets_by_label(self, label, value, namespace):
        pass


def install():
    helm.Client = Helm
    kubernetes.Client.load = ManagementCluster
