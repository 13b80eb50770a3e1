"""Hosts in network namespaces, with no way to this machine's network. It needs root."""

import contextlib
import ctypes
import os
import secrets
import socket
import subprocess
import threading
from pathlib import Path

from .processes import die_with_parent, until
from .programs import TOOLS

BED = Path(__file__).parent
ROOT = TOOLS / "bastion/root"
PATH = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8"}
CLONE_NEWNET = 0x40000000
# Whichever of these this kernel has is where systemd keeps track of its units.
HIERARCHIES = [Path("/sys/fs/cgroup", it) for it in ("systemd", "unified")]


def run(*words, check=True, **options):
    done = subprocess.run(words, capture_output=True, text=True, env=PATH, check=False, **options)
    assert not (check and done.returncode), f"{words}: {done.stdout}{done.stderr}"
    return done


@contextlib.contextmanager
def on_network(namespace):
    """A socket that this thread makes meanwhile stays in that network namespace."""

    def enter(opened):
        assert ctypes.CDLL(None).setns(opened.fileno(), CLONE_NEWNET) == 0

    with Path("/proc/thread-self/ns/net").open() as home, namespace.open() as there:
        enter(there)
        try:
            yield
        finally:
            enter(home)


class Listeners(contextlib.ExitStack):
    """Serves sockets until the end of a `with`."""

    def serve(self, listener, handle):
        """Gives each connection to `handle`, in a thread of its own."""

        def attend(connection):
            with connection, contextlib.suppress(OSError):
                handle(connection)

        def accept():
            with listener, contextlib.suppress(OSError):
                while True:
                    threading.Thread(target=attend, args=listener.accept()[:1], daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        self.callback(listener.shutdown, socket.SHUT_RDWR)

    def relay(self, listener, connect):
        def pump(source, sink):
            with contextlib.suppress(OSError):
                while chunk := source.recv(1 << 16):
                    sink.sendall(chunk)
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

        def handle(near):
            with connect() as far:
                far.settimeout(None)
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                threading.Thread(target=pump, args=[near, far], daemon=True).start()
                pump(far, near)

        self.serve(listener, handle)


class Lab(Listeners):
    """Two networks, `private` and `public`. All that it makes goes at the end of a `with`."""

    def __init__(self, folder):
        super().__init__()
        assert (ROOT / "etc").exists(), "run these tests with `make test-root`"
        self.folder, self.prefix = folder, f"slipway-{secrets.token_hex(3)}"

    def __enter__(self):
        super().__enter__()
        self.switch = self.host("switch")
        for network in ("private", "public"):
            self.switch.ip("link", "add", network, "up", "type", "bridge")
        return self

    def host(self, name, **addresses):
        """With a link to each network that is named, and those addresses on it."""
        host = Host(self, name)
        run("ip", "netns", "add", host.namespace)
        self.callback(run, "ip", "netns", "delete", host.namespace)
        host.ip("link", "set", "lo", "up")
        for network, own in addresses.items():
            port, peer = f"port{secrets.token_hex(4)}", ["peer", network, "netns", host.namespace]
            self.switch.ip("link", "add", port, "up", "master", network, "type", "veth", *peer)
            host.ip("link", "set", network, "up")
            for address in own:
                host.ip("address", "add", address, "dev", network)
        return host

    def disk(self):
        image = self.folder / f"{secrets.token_hex(4)}.img"
        run("truncate", "--size=64M", image)
        device = run("losetup", "--find", "--show", image).stdout.strip()
        self.callback(run, "losetup", "--detach", device)
        return device


class Host:
    def __init__(self, lab, name):
        self.lab, self.name, self.namespace = lab, name, f"{lab.prefix}-{name}"

    def ip(self, *words):
        return run("ip", "-netns", self.namespace, *words).stdout

    def inside(self):
        return on_network(Path("/run/netns", self.namespace))

    def listen(self, address, port):
        with self.inside():
            return socket.create_server((address, port))

    def connect(self, address, port):
        with self.inside():
            return socket.create_connection((address, port), timeout=5)

    def client(self, *words):
        """Runs one of Debian's programs on this host's network. Nothing outlives it."""
        apart = ["unshare", "--pid", "--kill-child", "chroot", ROOT]
        return run("ip", "netns", "exec", self.namespace, *apart, *words, check=False)

    def boot(self, *flags):
        """Boots a throwaway copy of the root, which cannot set the clock or load a module."""
        layers = self.lab.folder / f"{self.name}.layers"
        layers.mkdir()
        hierarchies = [it for it in HIERARCHIES if it.exists()] or [HIERARCHIES[0].parent]
        groups = [it / self.namespace for it in hierarchies]
        for group in groups:
            group.mkdir()
            self.lab.callback(remove_group, group)
        script = f"""
            for group in {" ".join(map(str, groups))}; do echo $$ > $group/cgroup.procs; done
            mount --mkdir -t tmpfs tmpfs /run/systemd
            mount -t tmpfs tmpfs {layers} && cd {layers} && mkdir upper work root
            mount -t overlay overlay -o lowerdir={ROOT},upperdir=upper,workdir=work root
            cp -r {BED}/machine/. root
            cp {BED}/start_up/sitecustomize.py root/etc/python3.11
            echo 'nameserver 127.0.0.1' > root/etc/resolv.conf
            exec systemd-nspawn --boot --directory=root --register=no --keep-unit --quiet \
                --resolv-conf=off --link-journal=no --console=passive --capability=CAP_NET_ADMIN \
                --machine={self.namespace} --network-namespace-path=/run/netns/{self.namespace} "$@"
        """
        command = ["unshare", "--mount", "sh", "-ec", script, "-", *flags]
        quiet = dict.fromkeys(["stdin", "stdout"], subprocess.DEVNULL)
        process = subprocess.Popen(command, env=PATH, preexec_fn=die_with_parent, **quiet)
        self.lab.callback(process.wait)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")

        def find_init():
            assert process.poll() is None, "the machine did not boot"
            with contextlib.suppress(OSError):
                names = {
                    Path(f"/proc/{it}/comm").read_text(): it for it in children.read_text().split()
                }
                return names.get("systemd\n")

        self.init = until(find_init, "systemd to start")
        self.lab.callback(os.kill, int(self.init), 9)
        until(lambda: self.sh("systemctl is-active ssh", check=False) == "active", "sshd")
        # These settings are those of its own network. The kernel's others stay read-only.
        self.sh("mount --bind /proc/sys/net /proc/sys/net; mount -o remount,bind,rw /proc/sys/net")

    def sh(self, script, check=True):
        return run(
            "nsenter", "--all", "--target", self.init, "sh", "-ec", script, check=check
        ).stdout.strip()


def remove_group(group):
    def is_gone():
        for folder, _, _ in os.walk(group, topdown=False):
            with contextlib.suppress(OSError):
                Path(folder).rmdir()
        return not group.exists()

    until(is_gone, f"{group} to empty")
