"""An NFS provisioner and a Magnum cluster that are already as the task wants them."""

from ..bed.node import HEARTBEAT_SECONDS
from ..magnum.project import CLUSTER
from ..nfs.site import EXTERNAL
from .claims import K8S
from .figures import OURS, Row
from .stage import kubernetes, openstack

NFS = Row("An unchanged NFS provisioner, as a task", K8S, least_ratio=20)
MAGNUM = Row(
    "An unchanged Magnum cluster, as a task",
    "openstack.cloud.coe_cluster",
    least_ratio=6,
    far_least_ratio=6,
)


def nfs(arena, figures, round_trip):
    with kubernetes(arena, round_trip) as site, site.node:
        ours = {"slipway.infra.nfs_provisioner": site.task(EXTERNAL)}
        arena.play(site, [ours], changes=True)
        # The node must stay, or its pod is collected. A busy one would take time from the race.
        site.node.seconds_between_turns = HEARTBEAT_SECONDS
        before = provisioner(site)
        theirs = {K8S: {"definition": [as_written(found) for found in before]}}
        arena.race_tasks(figures, NFS, site, {OURS: lambda: ours, K8S: lambda: theirs})
        assert provisioner(site) == before


def provisioner(site):
    found = [site.api.objects("namespaces").get(site.new_namespace)]
    for plural, name in sorted(site.made()):
        is_global = plural.startswith(("cluster", "storageclasses"))
        found.append((site.api.objects(plural) if is_global else site.deployed(plural)).get(name))
    return found


def as_written(found):
    kept = found["metadata"].keys() & {"name", "namespace", "labels"}
    body = {field: value for field, value in found.items() if field != "status"}
    return body | {"metadata": {field: found["metadata"][field] for field in kept}}


def magnum(arena, figures, round_trip):
    with openstack(arena, round_trip) as project:
        project.add_cluster()
        before = project.cluster()
        args = {"name": CLUSTER["name"], "cluster_template_id": before["cluster_template_id"]}
        args |= {"cloud": "bed", "node_count": 1}
        makers = {
            OURS: lambda: {"slipway.infra.magnum_cluster": args},
            MAGNUM.peer: lambda: {MAGNUM.peer: args},
        }
        arena.race_tasks(figures, MAGNUM, project, makers)
        assert project.cluster()["uuid"] == before["uuid"]
