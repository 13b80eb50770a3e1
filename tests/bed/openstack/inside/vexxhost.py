"""A stand-in for vexxhost's Cluster API driver, written from magnum-cluster-api 0.38.1. It builds
no server."""

import secrets
import time

from machines import fail_if_told, has_rolled_out, new_server
from magnum.common import exception
from serving import knob
from stand_in import StandIn

# By cluster id, and then by node group.
POOLS = {}


def suffix():
    return secrets.token_hex(3)[:5]


class Pool:
    """A machine deployment, or the control plane."""

    def __init__(self, cluster, group):
        self.name = f"{cluster.stack_id}-{group.name}-{suffix()}"
        self.servers, self.marked, self.version = {}, set(), None
        self.wanted_version = cluster.labels.get("kube_tag", "v1.25.3")
        self.scale(cluster, group)

    def scale(self, cluster, group):
        is_autoscaled = cluster.labels.get("auto_scaling_enabled", "").lower() == "true"
        if is_autoscaled and group.role != "master":
            self.count = max(len(self.servers), group.min_node_count)
        else:
            self.count = group.node_count
        self.since = time.monotonic()

    def is_running(self):
        if not has_rolled_out(self.since) or self.count > knob("most_nodes"):
            return False
        kept = sorted(self.servers, key=self.marked.__contains__)[: self.count]
        new = [new_server(f"{self.name}-{suffix()}") for _ in range(self.count - len(kept))]
        self.servers = {it["id"]: it for it in [*map(self.servers.get, kept), *new]}
        self.version = self.wanted_version
        return True


class Driver(StandIn):
    # capi-helm takes Ubuntu too, so a template has to name this one.
    provides = ()
    prefix = "kube"

    def validate_master_resize(self, count):
        if count % 2 == 0:
            raise exception.MasterNGSizeInvalid(requested_size=count)

    def create_cluster(self, context, cluster, cluster_create_timeout):
        cluster.stack_id = f"{self.prefix}-{suffix()}"
        cluster.save()
        time.sleep(knob("install_seconds"))
        fail_if_told("CREATE")
        POOLS[cluster.uuid] = {group.name: Pool(cluster, group) for group in cluster.nodegroups}

    def create_nodegroup(self, context, cluster, group):
        fail_if_told("CREATE")
        POOLS[cluster.uuid][group.name] = Pool(cluster, group)

    def resize_cluster(self, context, cluster, manager, count, nodes_to_remove, group=None):
        POOLS[cluster.uuid][group.name].marked |= set(nodes_to_remove)
        self.update_nodegroup(context, cluster, group)

    def update_nodegroup(self, context, cluster, group):
        fail_if_told("UPDATE")
        POOLS[cluster.uuid][group.name].scale(cluster, group)

    def upgrade_cluster(self, context, cluster, template, max_batch_size, group, *args):
        cluster.cluster_template_id = template.uuid
        # Changed in place, as the driver does it. Magnum does not notice, and so does not store it.
        tag = cluster.labels["kube_tag"] = template.labels["kube_tag"]
        for each in cluster.nodegroups:
            each.status, each.image_id = "UPDATE_IN_PROGRESS", template.image_id
            each.labels["kube_tag"] = tag
            each.save()
        fail_if_told("UPDATE")
        for pool in POOLS[cluster.uuid].values():
            pool.wanted_version, pool.since = tag, time.monotonic()

    def delete_nodegroup(self, context, cluster, group):
        group.save()
        POOLS[cluster.uuid].pop(group.name, None)

    def delete_cluster(self, context, cluster):
        POOLS.pop(cluster.uuid, None)

    def update_cluster_status(self, context, cluster, use_admin_ctx=False):
        pools = POOLS.get(cluster.uuid, {})
        for group in cluster.nodegroups if pools else []:
            verb, _, stage = group.status.partition("_")
            is_watched = stage == "IN_PROGRESS" or group.role == "master"
            if group.status == "DELETE_COMPLETE":
                group.destroy()
            elif is_watched and (verb == "DELETE" or pools[group.name].is_running()):
                group.status = f"{verb}_COMPLETE"
                group.save()
        self.publish(cluster, pools)

        if cluster.status == "DELETE_IN_PROGRESS":
            cluster.status = "DELETE_COMPLETE"
        elif not pools or not pools["default-master"].version:
            cluster.status_reason = "The load balancer is being created"
        elif all(it.status in ("CREATE_COMPLETE", "UPDATE_COMPLETE") for it in cluster.nodegroups):
            cluster.api_address = "https://192.0.2.1:6443"
            cluster.coe_version = pools["default-master"].version
            cluster.status = cluster.status.replace("IN_PROGRESS", "COMPLETE")
            cluster.status_reason = None
        cluster.save()


class Unknown(Driver):
    """The same under a name, and with ids, that the modules cannot know."""

    prefix = "other"

    def upgrade_cluster(self, *args):
        if not knob("upgrades_stall"):
            super().upgrade_cluster(*args)
