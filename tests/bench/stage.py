"""The servers, as a race finds them: newly started, and near or far."""

import contextlib
import json
import types

from ..bed.cluster import Cluster
from ..bed.openstack.cloud import Cloud
from ..bed.relay import Relay
from ..magnum.project import Project
from ..nfs.site import NfsSite

# A class whose claims stay Pending without complaint.
LATE_CLASS = "late"


@contextlib.contextmanager
def kubernetes(arena, round_trip):
    with Cluster(arena.new_folder("cluster"), is_hurried=False) as cluster:
        site = NfsSite(cluster, arena.new_folder("site"))
        site.add_class(LATE_CLASS, volumeBindingMode="WaitForFirstConsumer")
        with away(cluster.port, round_trip) as relay:
            site.relay, url = relay, f"https://{relay.address}"
            cluster.write_kubeconfig(site.kubeconfig, namespace=site.namespace, url=url)
            # kubernetes.core's action reads only its own variable.
            site.connection["K8S_AUTH_KUBECONFIG"] = str(site.kubeconfig)
            yield site


def put_behind_a_plugin(site, seconds):
    """Returns a function that gives the sign-ins and the connections so far."""
    config = json.loads(site.kubeconfig.read_text())
    (user,) = config["users"]
    version = "client.authentication.k8s.io/v1"
    printed = {"apiVersion": version, "kind": "ExecCredential", "status": user["user"]}
    plugin, log = site.folder / "plugin", site.folder / "sign-ins"
    plugin.write_text(
        f"#!/bin/sh\necho >> '{log}'\nsleep {seconds}\necho '{json.dumps(printed)}'\n"
    )
    plugin.chmod(0o700)
    log.touch()
    user["user"] = {"exec": {"apiVersion": version, "command": str(plugin)}}
    site.kubeconfig.write_text(json.dumps(config))
    return lambda: (len(log.read_text()), site.relay.connections)


@contextlib.contextmanager
def openstack(arena, round_trip):
    with (
        Cloud(arena.new_folder("cloud")) as cloud,
        away(cloud.ports["keystone"], round_trip) as keystone,
        away(cloud.ports["magnum"], round_trip) as magnum,
    ):
        project = Project(cloud, arena.new_folder("project"))
        settings = {
            "auth": project.auth | {"auth_url": f"http://{keystone.address}/v3"},
            "container_infrastructure_management_endpoint_override": f"http://{magnum.address}/v1",
        }
        clouds_yaml = project.folder / "clouds.yaml"
        clouds_yaml.write_text(json.dumps({"clouds": {"bed": settings}}))
        project.connection["OS_CLIENT_CONFIG_FILE"] = str(clouds_yaml)
        yield project


def away(port, round_trip):
    """Gives something with an `address` for the port that is so many seconds away and back."""
    if round_trip:
        return Relay(port, round_trip=round_trip)
    return contextlib.nullcontext(types.SimpleNamespace(address=f"127.0.0.1:{port}"))
