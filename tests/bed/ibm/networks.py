"""Networks, and the interfaces on them."""

import ipaddress
import zlib

from .records import CRN
from .sdk import part_for, require


class Networks:
    def __init__(self, records, datacenter):
        self.datacenter = datacenter
        self.records, self.operations = records, records.operations
        self.networks, self.interfaces = records.kinds["network"], records.kinds["interface"]

    def networks_getall(self, call):
        listed = [part_for("NetworkReference", it) | {"href": "/"} for it in self.networks.values()]
        return {"networks": listed}

    def networks_get(self, call, id):
        return self.records.get("network", id)

    def networks_post(self, call):
        asked, is_public = call.body, call.body["type"] == "pub-vlan"
        require(is_public != ("cidr" in asked), "only a vlan has a cidr, and it needs one")
        require(self.datacenter.has_public_network or not is_public, "there is no public network")
        place = zlib.crc32(asked["name"].encode()) % 250
        cidr = ipaddress.ip_network(asked.get("cidr", f"172.20.{place}.8/29"))
        id = self.records.new_id("network", asked["name"])
        network = self.networks[id] = {
            "networkID": id,
            "cidr": str(cidr),
            "gateway": str(cidr[1]),
            "dnsServers": ["9.9.9.9" if is_public else "127.0.0.1"],
            "ipAddressRanges": [
                {"startingIPAddress": str(cidr[2]), "endingIPAddress": str(cidr[-2])}
            ],
            "ipAddressMetrics": dict.fromkeys(["available", "total", "used", "utilization"], 0),
            "mtu": 1450,
        } | asked
        self.operations.start("CREATE_NETWORK", (id,), lambda: network.update(vlanID=2000 + place))
        return network

    def networks_put(self, call, id):
        network, asked = self.records.get("network", id), call.body
        require(network["type"] == "vlan" or set(asked) <= {"name", "dnsServers"}, "it is public")
        self.operations.start("UPDATE_NETWORK", (id,), lambda: network.update(asked))
        return network

    def networks_delete(self, call, id):
        self.records.get("network", id)
        require(not self.on(id), "one or more ports have an IP allocation from this subnet")
        self.operations.start("DELETE_NETWORK", (id,), lambda: self.networks.pop(id, None))
        return {}

    def networks_network_interfaces_getall(self, call, network):
        self.records.get("network", network)
        return {"interfaces": [part_for("NetworkInterface", it) for it in self.on(network)]}

    def networks_network_interfaces_post(self, call, network):
        interface = self.plug(network, call.body["name"], call.body.get("ipAddress"))
        self.operations.start("CREATE_PORT", (), lambda: interface.update(status="DOWN"))
        return part_for("NetworkInterface", interface)

    def networks_network_interfaces_delete(self, call, network, id):
        require("instance" not in self.records.get("interface", id), "it is attached", 409)
        self.operations.start("DELETE_PORT", (), lambda: self.interfaces.pop(id, None))
        return {}

    def on(self, network):
        return [it for it in self.interfaces.values() if it["network"] == network]

    def plug(self, network_id, name, address=None):
        network = self.records.get("network", network_id)
        require("vlanID" in network, "the network is not ready")
        taken = [network["gateway"], *(it["ipAddress"] for it in self.on(network_id))]
        free = [
            str(it) for it in ipaddress.ip_network(network["cidr"]).hosts() if str(it) not in taken
        ]
        require(address in free if address else free, "the address is not available", 409)
        address = address or free[zlib.crc32(name.encode()) % len(free)]
        id, (*_, third, fourth) = self.records.new_id("interface", name), address.split(".")
        self.interfaces[id] = {
            "id": id,
            "crn": CRN,
            "name": name,
            "network": network_id,
            "ipAddress": address,
            "macAddress": f"fa:16:3e:00:{int(third):02x}:{int(fourth):02x}",
            "status": "BUILD",
        }
        if network["type"] == "pub-vlan":
            # On loopback, so that nothing that is sent to it leaves this machine.
            self.interfaces[id]["externalIP"] = f"127.1.{third}.{fourth}"
        return self.interfaces[id]
