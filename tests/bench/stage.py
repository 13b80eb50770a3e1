"""The servers, as a race finds them: newly started, and near or far."""

import contextlib
import json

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
        with away(cluster.port, round_trip) as address:
            url = f"https://{address}"
            cluster.write_kubeconfig(site.kubeconfig, namespace=site.namespace, url=url)
            # kubernetes.core's action reads only its own variable.
            site.connection["K8S_AUTH_KUBECONFIG"] = str(site.kubeconfig)
            yield site


@contextlib.contextmanager
def openstack(arena, round_trip):
    with (
        Cloud(arena.new_folder("cloud")) as cloud,
        away(cloud.ports["keystone"], round_trip) as keystone,
        away(cloud.ports["magnum"], round_trip) as magnum,
    ):
        project = Project(cloud, arena.new_folder("project"))
        settings = {
            "auth": project.auth | {"auth_url": f"http://{keystone}/v3"},
            "container_infrastructure_management_endpoint_override": f"http://{magnum}/v1",
        }
        clouds_yaml = project.folder / "clouds.yaml"
        clouds_yaml.write_text(json.dumps({"clouds": {"bed": settings}}))
        project.connection["OS_CLIENT_CONFIG_FILE"] = str(clouds_yaml)
        yield project


@contextlib.contextmanager
def away(port, round_trip):
    """Gives an address for the port that is so many seconds away, there and back."""
    if round_trip:
        with Relay(port, round_trip=round_trip) as relay:
            yield relay.address
    else:
        yield f"127.0.0.1:{port}"
