"""Two bastions, as anywhere else than on PowerVS: the real daemons answer real clients."""

import base64
import json
import socket

import pytest

from ..bed.certificates import Authority
from ..bed.processes import until
from .machines import PULL_SECRET, PULL_TOKEN, Machines, changes

ZONE, VIP, PUBLIC_VIP, OUTSIDE = "shop.example.com", "10.9.0.5", "198.51.100.5", "198.51.100.99"
NAMES = ["bootstrap", "master-0", "master-1", "master-2", "worker-0"]
CLUSTER = {
    "id": "Shop",
    "domain": "example.com",
    "cidr": "10.9.0.0/23",
    "gateway": "10.9.0.1",
    "mtu": 1450,
    "vip": VIP,
    "public_vip": PUBLIC_VIP,
    "nfs_wwn": "6005076813810212980000000000A9C4",
    "bastions": [
        {
            "name": f"b{n}",
            "ip": f"10.9.0.1{n}",
            "public_ip": f"198.51.100.1{n}",
            "external_ip": f"127.1.0.1{n}",
        }
        for n in range(2)
    ],
    "nodes": [
        {
            "name": name,
            "role": name.partition("-")[0],
            "ip": f"10.9.1.{n + 1}",
            "mac": f"FA:16:3E:00:00:0{n}",
        }
        for n, name in enumerate(NAMES)
    ],
}
SETTINGS = {
    "ocp_install_pull_secret": PULL_SECRET,
    "ocp_bastion_dns_forwarders": f"{OUTSIDE}; 198.51.100.98",
    "ocp_bastion_chrony_config_servers": [{"server": OUTSIDE}],
    "ocp_bastion_enable_local_registry": True,
    "ocp_bastion_ibm_cloud_dl_endpoint_net_cidr": "10.166.0.0/16",
}


class Pair(Machines):
    def apply(self, *flags, playbook="ocp_bastion", cluster=CLUSTER, **variables):
        variables = SETTINGS | {f"{playbook}_cluster": cluster} | variables
        return self.play(playbook, *flags, self.inventory(), **variables)

    def holders(self, address):
        return [it for it in self.bastions if f" {address}/" in it.ip("address")]


def answer_with(text, tls=None):
    def handle(connection):
        connection = tls.wrap_socket(connection, server_side=True) if tls else connection
        with connection:
            connection.recv(4096)
            connection.sendall(
                f"HTTP/1.0 200 OK\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
            )

    return handle


@pytest.fixture(scope="module")
def pair(lab, ansible_from):
    pair = Pair(lab, CLUSTER, ansible_from("oldest-ansible"))
    tls = Authority(lab.folder).server_context()
    for node in CLUSTER["nodes"]:
        for port in (80, 443) if node["role"] == "worker" else (6443, 22623):
            text = f"{node['name']}:{port}"
            lab.serve(pair.nodes.listen(node["ip"], port), answer_with(text, port != 80 and tls))
    pair.outsider = lab.host("outsider", public=[f"{OUTSIDE}/24"])
    # It knows the private addresses, and sends for them to the public one.
    pair.outsider.ip("route", "add", CLUSTER["cidr"], "via", PUBLIC_VIP)
    lab.serve(pair.outsider.listen(OUTSIDE, 80), answer_with("the internet"))

    process = pair.apply("--check", "--diff", "-v")
    pair.predicted, pair.foreseen = changes(process), process.stdout
    pair.was_untouched = (
        pair.bastions[0].sh(f"ls /etc/slipway; blkid -p {pair.disk}", check=False) == ""
    )
    changes(pair.apply())
    until(lambda: pair.holders(VIP) and pair.holders(PUBLIC_VIP), "the shared addresses")
    return pair


def fetch(host, url, *flags):
    return host.client("curl", "--silent", "--insecure", "--max-time", "5", *flags, url).stdout


def dig(host, *words, server=VIP):
    return sorted(host.client("dig", "+short", "+tries=1", f"@{server}", *words).stdout.split())


def test_check_mode_touches_nothing_and_a_second_run_changes_nothing(pair):
    assert pair.was_untouched
    assert "changed: [b1] => (item=/etc/haproxy/haproxy.cfg)" in " ".join(pair.predicted)
    assert changes(pair.play("ocp_bastion", pair.inventory(), ocp_bastion_cluster=CLUSTER)) == []


def test_the_daemons_ports_are_open_in_firewalld_also_after_a_boot(pair):
    for lifetime in ("", "--permanent"):
        rules = set(pair.bastions[0].sh(f"firewall-cmd {lifetime} --list-all").split())
        assert {"dns", "dhcp", "ntp", "nfs", "vrrp", "22623/tcp", "5000/tcp"} <= rules
    assert "firewall-cmd  --add-port=6443/tcp" in pair.foreseen


def test_the_host_is_prepared(pair):
    bastion = pair.bastions[1]
    assert bastion.sh("hostname; cat /etc/hostname").split() == ["b1", "b1"]
    assert "mtu 1450" in bastion.ip("link", "show", "public")
    assert "10.166.0.0/16 via 10.9.0.1" in bastion.ip("route")
    assert bastion.sh(f"getent hosts api.{ZONE}").split()[0] == VIP


def test_names_resolve_both_ways_on_each_bastion(pair):
    for server in (VIP, *(it["ip"] for it in CLUSTER["bastions"])):
        for name in ("api", "api-int", "anything.apps"):
            until(
                lambda name=name, server=server: (
                    dig(pair.nodes, f"{name}.{ZONE}", server=server) == [VIP]
                ),
                name,
            )
    assert dig(pair.nodes, "-x", VIP) == [f"api-int.{ZONE}.", f"api.{ZONE}."]
    for host in CLUSTER["nodes"] + CLUSTER["bastions"]:
        assert dig(pair.nodes, f"{host['name']}.{ZONE}") == [host["ip"]]
        assert dig(pair.nodes, "-x", host["ip"]) == [f"{host['name']}.{ZONE}."]
    assert "REFUSED" in pair.outsider.client("dig", f"@{VIP}", f"api.{ZONE}").stdout


def test_other_names_go_to_the_forwarders(pair):
    with pair.outsider.inside():
        forwarder = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    with forwarder:
        forwarder.bind((OUTSIDE, 53))
        forwarder.settimeout(20)
        pair.nodes.client("dig", "+tries=1", "+timeout=1", f"@{VIP}", "www.example.org")
        while b"\x03www\x07example\x03org" not in forwarder.recv(512).lower():
            pass


def test_a_known_mac_gets_its_lease_and_another_none(pair):
    def lease(mac):
        host = pair.lab.host(mac[-2:], private=[])
        host.ip("link", "set", "private", "address", mac)
        dhclient = ["dhclient", "-1", "-d", "--no-pid", "-lf", "/dev/null", "-sf", "/usr/bin/env"]
        lines = host.client("timeout", "4", *dhclient, "private").stdout.splitlines()
        return dict(line[4:].split("=", 1) for line in lines if line.startswith("new_"))

    assert (
        lease("fa:16:3e:00:00:04").items()
        >= {
            "ip_address": "10.9.1.5",
            "subnet_mask": "255.255.254.0",
            "routers": "10.9.0.1",
            "host_name": "worker-0",
            "domain_name": ZONE,
            "domain_name_servers": "10.9.0.10 10.9.0.11",
            "interface_mtu": "1450",
            "ntp_servers": "10.9.0.10 10.9.0.11",
        }.items()
    )
    assert lease("fa:16:3e:00:00:ff") == {}


def test_haproxy_passes_each_port_and_keeps_the_machine_configs_private(pair):
    def reached(host, url):
        return {fetch(host, url) for _ in range(8)}

    assert reached(pair.outsider, f"https://{PUBLIC_VIP}:6443") == {
        f"{it}:6443" for it in NAMES[:4]
    }
    assert reached(pair.nodes, f"https://{VIP}:22623") == {f"{it}:22623" for it in NAMES[:4]}
    until(lambda: fetch(pair.outsider, f"http://{PUBLIC_VIP}") == "worker-0:80", "port 80")
    until(lambda: fetch(pair.outsider, f"https://{PUBLIC_VIP}") == "worker-0:443", "port 443")
    assert [fetch(pair.outsider, f"https://{it}:22623") for it in (VIP, PUBLIC_VIP)] == ["", ""]


def test_squid_serves_the_cluster_and_refuses_an_outsider(pair):
    proxy = ["--proxy", f"{VIP}:3128"]
    assert fetch(pair.nodes, f"http://{OUTSIDE}", *proxy) == "the internet"
    assert "ERR_ACCESS_DENIED" in fetch(pair.outsider, f"http://{OUTSIDE}", *proxy)
    assert "ERR_ACCESS_DENIED" in fetch(
        pair.nodes, f"http://{VIP}:8080/ignition/worker.ign", *proxy
    )


def test_chrony_tells_the_nodes_the_time(pair):
    with pair.nodes.inside():
        client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    with client:
        client.settimeout(5)
        client.sendto(b"\x23" + bytes(47), ("10.9.0.11", 123))
        mode, stratum = client.recv(48)[:2]
    assert (mode, stratum) == (0x24, 10)


def test_the_disk_is_exported_and_formatted_only_while_it_is_blank(pair):
    bastion = pair.bastions[0]
    assert bastion.sh("exportfs").split()[1::2] == [it["ip"] for it in CLUSTER["nodes"][1:]]
    assert bastion.sh("exportfs -v").count("no_root_squash") == 4
    bastion.sh("echo kept > /export/file; umount /export; sed -i /export/d /etc/fstab")
    assert len(changes(pair.apply("--limit=b0"))) == 1
    assert bastion.sh("umount /export; mount /export; cat /export/file") == "kept"

    bastion.sh(
        f"umount /export; dd if={pair.disk} of=/tmp/kept; wipefs -a {pair.disk}; mkswap {pair.disk}"
    )
    assert "it holds swap, and is never formatted" in pair.apply("--limit=b0").stdout
    assert bastion.sh(f"blkid -p -s TYPE -o value {pair.disk}") == "swap"
    bastion.sh(f"dd if=/tmp/kept of={pair.disk}; mount /export")


def test_the_disk_gives_no_way_to_become_root_even_if_it_was_mounted_without_care(pair):
    bastion, options = pair.bastions[0], "findmnt --noheadings --output OPTIONS /export"
    assert "nosuid,nodev" in bastion.sh(f"{options} --fstab")
    bastion.sh("sed -i s/,nosuid,nodev// /etc/fstab; umount /export; mount /export")
    assert len(changes(pair.apply("--limit=b0"))) == 1
    assert "nosuid,nodev" in bastion.sh(options)
    assert "nosuid,nodev" in bastion.sh(f"umount /export; mount /export; {options}")


def test_a_config_that_its_daemon_refuses_does_not_replace_the_live_one(pair):
    servers = [{"server": OUTSIDE, "options": "minpoll often"}]
    process = pair.apply("--limit=b1", ocp_bastion_chrony_config_servers=servers)
    assert "failed to validate" in process.stdout
    assert pair.bastions[1].sh("grep -r often /etc/chrony", check=False) == ""
    assert pair.bastions[1].sh("systemctl is-active chrony") == "active"


def test_a_daemon_that_does_not_come_up_fails_the_run_with_its_log(pair):
    bastion, key = pair.bastions[0], "/etc/slipway/registry/key.pem"
    bastion.sh(f"mv {key} /tmp; systemctl stop docker-registry")
    printed = pair.apply("--limit=b0").stdout
    bastion.sh(f"mv /tmp/key.pem {key}; systemctl reset-failed; systemctl restart docker-registry")
    assert "docker-registry has not come up on 5000" in printed
    assert f"{key}: no such file" in printed


def test_text_that_could_alter_a_config_is_refused(pair):
    node = CLUSTER["nodes"][1] | {"name": 'a"; }', "mac": 41234567890}
    cluster = CLUSTER | {"domain": "a\nb", "nodes": [node, CLUSTER["nodes"][1]]}
    printed = pair.apply("--limit=b1", cluster=cluster).stdout
    saying = ["which is no host name", "which is no name", "in quotes", "Several hosts have the ip"]
    assert [words for words in saying if words not in printed] == []


def test_a_proxy_with_an_awkward_password_is_used_by_squid_and_never_shown(pair):
    heard, password = [], "p@ss/w:rd %$'\"#Zq7x"

    def proxy(connection):
        heard.append(connection.recv(4096).decode())
        connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 8\r\n\r\nupstream")

    pair.lab.serve(pair.outsider.listen(OUTSIDE, 3128), proxy)
    settings = {"server": OUTSIDE, "user": "me", "password": password}
    process = pair.apply("--limit=b1", "--diff", "-vvv", ocp_bastion_proxy=settings)
    assert changes(process)
    assert "Zq7x" not in process.stdout + process.stderr
    until(
        lambda: fetch(pair.nodes, f"http://{OUTSIDE}", "--proxy", "10.9.0.11:3128") == "upstream",
        "squid",
    )
    assert (
        pair.bastions[1].sh(". /etc/profile.d/slipway-proxy.sh; curl -s http://example.org")
        == "upstream"
    )
    login = base64.b64encode(f"me:{password}".encode()).decode()
    assert [login in request for request in heard if request.startswith("GET")][-2:] == [True, True]
    assert changes(pair.apply("--limit=b1")) == []
    assert changes(pair.apply("--limit=b1", ocp_bastion_proxy={}))
    users = "/etc/profile.d /etc/apt /etc/squid"
    assert pair.bastions[1].sh(f"grep -rl {OUTSIDE} {users}", check=False) == ""


def test_a_mirrored_release_is_prepared_and_served_by_both_to_the_cluster_alone(pair):
    # Nothing may answer as a cluster yet.
    cluster = CLUSTER | {
        "nodes": [it | {"ip": f"10.9.1.10{n}"} for n, it in enumerate(CLUSTER["nodes"])]
    }
    task = {"playbook": "ocp_install", "ocp_install_prepare_only": True}
    assert "An API server answers on bootstrap" in pair.apply(**task).stdout
    task |= {"cluster": cluster, "ocp_install_ocp_release_tag": "4.20.3-ppc64le"}
    backwards = pair.lab.folder / "backwards.ini"
    backwards.write_text("[ocp_bastions]\nb1\nb0\n")
    assert "on the first of the cluster's" in pair.apply(f"--inventory={backwards}", **task).stdout
    process = pair.apply("--diff", "-vvv", **task)
    assert changes(process)
    assert PULL_TOKEN not in process.stdout + process.stderr
    assert pair.calls() == ["mirror", "extract", "manifests", "ignition-configs"]

    config, mirror = pair.given()["install-config"], f"registry.{ZONE}:5000"
    assert config["imageDigestSources"][1]["mirrors"] == [f"{mirror}/ocp4/openshift4"]
    assert "BEGIN CERTIFICATE" in config["additionalTrustBundle"]
    assert set(json.loads(config["pullSecret"])["auths"]) == {"quay.io", mirror}
    assert pair.given()["cluster-scheduler-02-config.yml"]["spec"]["mastersSchedulable"]
    assert "UNAUTHORIZED" in fetch(pair.nodes, "https://10.9.0.10:5000/v2/")
    served = {
        fetch(pair.nodes, f"http://{it['ip']}:8080/ignition/master.ign")
        for it in CLUSTER["bastions"]
    }
    assert [json.loads(it)["role"] for it in served] == ["master"]
    assert "403" in fetch(pair.outsider, f"http://{VIP}:8080/ignition/master.ign")
    assert fetch(pair.outsider, f"http://{PUBLIC_VIP}:8080/ignition/master.ign") == ""

    alone = CLUSTER | {"bastions": CLUSTER["bastions"][:1], "vip": None}
    assert f"rely on the vip {VIP}" in pair.apply("--limit=b0", cluster=alone).stdout

    pair.bastions[0].sh("rm -r /root/openshift")
    assert "b1:/var/www/html/ignition/master.ign" in pair.apply(**task).stdout


@pytest.mark.parametrize("how", ["its-haproxy", "the-machine"])
def test_the_shared_addresses_move_when_a_bastion_stops(pair, how):
    (holder,) = pair.holders(VIP)
    (other,) = (it for it in pair.bastions if it is not holder)
    if how == "its-haproxy":
        holder.sh("systemctl stop haproxy")
    else:
        for network in ("private", "public"):
            holder.ip("link", "set", network, "down")
    until(lambda: other in pair.holders(VIP) and other in pair.holders(PUBLIC_VIP), "the move")
    until(lambda: fetch(pair.outsider, f"http://{PUBLIC_VIP}") == "worker-0:80", "an answer")
    until(lambda: dig(pair.nodes, f"api.{ZONE}") == [VIP], "a name")
    holder.sh("systemctl start haproxy")
