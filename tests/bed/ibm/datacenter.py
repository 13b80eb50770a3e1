"""What the datacenter offers, after IBM's release notes and its list of operating systems."""

from .records import ZONE
from .sdk import require

# A datacenter has them until 2027, but no new instance is placed on them.
POWER9 = ["s922", "e980"]
STOCK_IMAGES = ["RHEL8-SP10", "RHEL9-SP6", "RHEL9-SP6-BYOL", "SLES15-SP7"]


class Datacenter:
    def __init__(self):
        self.systems = [*POWER9, "e1080", "s1022", "s1122"]
        self.tiers = dict.fromkeys(["tier0", "tier1", "tier3", "tier5k"], "active")
        # No reply tells whether it has one.
        self.has_public_network = True

    def datacenters_get(self, call, zone):
        require(zone == ZONE, "the datacenter does not exist")
        location = {"region": zone, "regionDisplayName": zone, "type": "data-center", "url": "/"}
        return {
            "capabilities": {"power-edge-router": True},
            "capabilitiesDetails": {
                "disasterRecovery": {
                    "asynchronousReplication": {"enabled": False, "targetLocations": []}
                },
                "supportedSystems": {"dedicated": [], "general": self.systems},
            },
            "location": location,
            "status": "active",
            "type": "off-premises",
        }

    def storagetiers_getall(self, call):
        return [{"name": name, "state": state} for name, state in self.tiers.items()]

    def require_system(self, system):
        require(system in self.systems and system not in POWER9, f"no {system} is to be had")

    def require_tier(self, tier):
        require(self.tiers.get(tier) == "active", "there is no such disk type")
