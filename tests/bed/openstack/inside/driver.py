"""The stand-in for a cluster driver. It builds no server, and only moves statuses."""

import time

from magnum.drivers.common import driver
from serving import knob

OPERATION_SECONDS = 0.4
# When each cluster's latest operation began.
BEGAN = {}


def begin(self, context, cluster, *args, **kwargs):
    BEGAN[cluster.uuid] = time.monotonic()


def finish(thing):
    verb = thing.status.split("_")[0]
    ending = knob("endings").get(verb)
    thing.status = ending or f"{verb}_COMPLETE"
    thing.status_reason = ending and f"no valid host was found for {thing.name}"


class Driver(driver.Driver):
    provides = ({"server_type": "vm", "os": "fedora-coreos", "coe": "kubernetes"},)

    update_cluster = resize_cluster = delete_cluster = create_nodegroup = update_nodegroup = begin
    create_federation = update_federation = delete_federation = None

    def create_cluster(self, context, cluster, cluster_create_timeout):
        cluster.stack_id = f"stack-{cluster.uuid}"
        begin(self, context, cluster)

    def upgrade_cluster(self, context, cluster, template, max_batch_size, nodegroup, *args):
        """Magnum leaves it to the driver to record the new template."""
        cluster.cluster_template_id = template.uuid
        if "kube_tag" in template.labels:
            cluster.labels = cluster.labels | {"kube_tag": template.labels["kube_tag"]}
        nodegroup.image_id = template.image_id
        begin(self, context, cluster)

    def delete_nodegroup(self, context, cluster, nodegroup):
        # The conductor sets the group's status, and leaves it to the driver to save it.
        nodegroup.save()
        begin(self, context, cluster)

    def update_cluster_status(self, context, cluster, use_admin_ctx=False):
        began = BEGAN.get(cluster.uuid, time.monotonic())
        if knob("held") or time.monotonic() < began + OPERATION_SECONDS:
            return
        del BEGAN[cluster.uuid]
        for number, group in enumerate(cluster.nodegroups):
            if group.status.endswith("_IN_PROGRESS"):
                finish(group)
            group.node_addresses = [f"192.0.2.{10 * number + n}" for n in range(group.node_count)]
            group.destroy() if group.status == "DELETE_COMPLETE" else group.save()
        time.sleep(knob("driver_seconds"))
        finish(cluster)
        if cluster.status != "CREATE_FAILED":
            cluster.api_address = "https://192.0.2.1:6443"
            cluster.coe_version = cluster.labels.get("kube_tag")
        cluster.save()
