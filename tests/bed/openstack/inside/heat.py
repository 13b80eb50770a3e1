"""A stand-in for the Heat driver, written from Magnum 17.0.2's and 20.0.0's, and from Heat's
resource group. It builds no server."""

import itertools
import re
import time
import uuid

from machines import has_rolled_out, new_server
from magnum.common import exception, short_id
from serving import knob
from stand_in import StandIn

STACKS = {}


class Stack:
    """The two default groups share one. Each other group has its own."""

    def __init__(self, stem, group):
        stem = re.sub("[^a-z0-9-]", "", re.sub("[_.]", "-", stem.lower()))
        self.id, self.name = str(uuid.uuid4()), f"{stem}-{short_id.generate_id()}".lower()
        self.count, self.version = group.node_count, group.labels.get("kube_tag")
        # A parameter that only an upgrade sets. Magnum reports it as the cluster's version.
        self.kube_version = "v1.18.16"
        self.servers, self.retired = {}, set()
        STACKS[self.id] = self
        self.begin("CREATE")

    def begin(self, verb):
        self.status, self.reason, self.since = f"{verb}_IN_PROGRESS", None, time.monotonic()

    def resize(self, count, unwanted):
        """An entry that is neither a member's index nor its id is passed over."""
        self.retired |= {
            index for index, it in self.servers.items() if {index, it["id"]} & set(unwanted)
        }
        self.count = count
        self.begin("UPDATE")

    def advance(self):
        verb, _, stage = self.status.partition("_")
        if stage != "IN_PROGRESS" or not has_rolled_out(self.since):
            return
        is_too_large = verb != "DELETE" and self.count > knob("most_nodes")
        if ending := knob("endings").get(verb, is_too_large and f"{verb}_FAILED"):
            self.status, self.reason = ending, "no valid host was found"
            return
        free = (index for index in map(str, itertools.count()) if index not in self.retired)
        self.servers = {
            index: self.servers.get(index) or new_server(f"{self.name}-node-{index}")
            for index in itertools.islice(free, 0 if verb == "DELETE" else self.count)
        }
        self.status, self.reason = f"{verb}_COMPLETE", f"Stack {verb} completed successfully"


class Driver(StandIn):
    provides = ({"server_type": "vm", "os": "fedora-coreos", "coe": "kubernetes"},)

    def create_cluster(self, context, cluster, cluster_create_timeout):
        cluster.stack_id = Stack(cluster.name[:30], cluster.default_ng_worker).id

    def create_nodegroup(self, context, cluster, group):
        group.stack_id = Stack(f"{cluster.name[:20]}-{group.name[:9]}", group).id

    def resize_cluster(self, context, cluster, manager, count, nodes_to_remove, group=None):
        STACKS[group.stack_id].resize(count, nodes_to_remove)

    def update_nodegroup(self, context, cluster, group):
        group.save()

    def upgrade_cluster(self, context, cluster, template, max_batch_size, group, *args):
        if knob("release") > 17:
            raise exception.NotSupported(operation="An upgrade with the Heat driver")
        if not (tag := template.labels.get("kube_tag")):
            raise exception.InvalidClusterTemplateForUpgrade(reason="it has no kube_tag")
        group.labels = group.labels | {"kube_tag": tag}
        if group.is_default:
            masters = cluster.default_ng_master
            cluster.cluster_template_id = template.uuid
            cluster.labels = masters.labels = group.labels
            masters.save()
        stack = STACKS[group.stack_id]
        stack.version = stack.kube_version = tag
        stack.begin("UPDATE")

    def delete_nodegroup(self, context, cluster, group):
        STACKS[group.stack_id].begin("DELETE")

    def delete_cluster(self, context, cluster):
        for group in cluster.nodegroups:
            group.status = "DELETE_IN_PROGRESS"
            group.save()
            STACKS[group.stack_id].begin("DELETE")

    def update_cluster_status(self, context, cluster, use_admin_ctx=False):
        groups = cluster.nodegroups
        if not cluster.stack_id or not all(group.stack_id for group in groups):
            return
        groups = [group for group in groups if self.copy_status(group)]
        workers = [group for group in groups if group.role != "master"]
        self.publish(cluster, {group.name: STACKS[group.stack_id] for group in workers})

        main = STACKS[cluster.stack_id]
        cluster.status = overall_status(cluster.status, main.status, groups)
        failed = [f"{it.name} failed" for it in groups if it.status.endswith("_FAILED")]
        cluster.status_reason = ", ".join(failed) if cluster.status.endswith("_FAILED") else None
        if main.status.endswith("_COMPLETE"):
            cluster.api_address, cluster.coe_version = "https://192.0.2.1:6443", main.kube_version
        cluster.save()

    @staticmethod
    def copy_status(group):
        """Returns whether the group is still there."""
        stack = STACKS[group.stack_id]
        stack.advance()
        if stack.status == "DELETE_COMPLETE" and not group.is_default:
            group.destroy()
            return False
        group.status, group.status_reason = stack.status, stack.reason
        if group.role != "master":
            servers = stack.servers.values()
            group.node_addresses = [it["addresses"]["private"][0]["addr"] for it in servers]
        group.save()
        return True


def overall_status(before, main, groups):
    if all(group.is_default for group in groups):
        has_been_updated = main == "CREATE_COMPLETE" and not before.startswith("CREATE_")
        return "UPDATE_COMPLETE" if has_been_updated else main
    stages = {group.status.partition("_")[2] for group in groups}
    stage = next(it for it in ("IN_PROGRESS", "FAILED", "COMPLETE") if it in stages)
    return f"{'DELETE' if main.startswith('DELETE') else 'UPDATE'}_{stage}"
