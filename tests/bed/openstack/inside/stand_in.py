"""What the stand-in drivers share."""

from machines import publish
from magnum.drivers.common import driver


class StandIn(driver.Driver):
    update_cluster = create_federation = update_federation = delete_federation = None

    @staticmethod
    def publish(cluster, pools):
        """A pool is a node group as it really is. Each has `servers` and a `version`."""
        built = {
            name: {"servers": list(pool.servers.values()), "version": pool.version}
            for name, pool in pools.items()
        }
        publish("servers", cluster.uuid, built or None)
