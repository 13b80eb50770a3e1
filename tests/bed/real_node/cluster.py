"""The usual control plane, on the network of a box that runs a kubelet."""

import socket

from ..cluster import Cluster
from ..lab import Listeners
from ..processes import until
from .box import ADDRESS, Box
from .runtime import Runtime

NODE = "node"
# As in etc/cni.
PODS = "10.244.0.0/24"
PROXY = [
    "--proxy-mode=nftables",
    f"--cluster-cidr={PODS}",
    # With these it leaves the kernel's settings alone.
    "--conntrack-max-per-core=0",
    "--conntrack-tcp-timeout-established=0",
    "--conntrack-tcp-timeout-close-wait=0",
    "--oom-score-adj=0",
]


class RealCluster(Cluster):
    """A relay on this machine's loopback is the only way in, and there is none out."""

    def __init__(self, folder):
        super().__init__(folder)
        self.box, self.stack = Box(folder), Listeners()
        self.runtime = Runtime(self.box)
        # The later of two flags wins. Pods reach the API server through its service.
        self.api_server.command += [
            "--bind-address=0.0.0.0",
            f"--advertise-address={ADDRESS}",
            "--endpoint-reconciler-type=lease",
            "--kubelet-preferred-address-types=InternalIP",
        ]
        self.controllers.command += [
            f"--root-ca-file={self.authority.certificate}",
            "--node-monitor-period=1s",
        ]

    def __enter__(self):
        try:
            self.stack.enter_context(self.box)
            listener = socket.create_server(("127.0.0.1", self.port))
            self.stack.relay(listener, lambda: self.box.connect(self.port))
            for server in (self.etcd, self.api_server, self.controllers, self.scheduler):
                server.command[:0] = ["nsenter", f"--net={self.box.network}"]
            self.runtime.start()
            super().__enter__()
            self.runtime.await_images()
            self._start_node()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        super().__exit__()
        self.stack.close()

    def _start_node(self):
        kubeconfig = self.write_kubeconfig(self.folder / "node.kubeconfig", user="bed")
        certificate, key = self.authority.issue("kubelet", f"CN={NODE}")
        self.box.spawn(
            "kubelet",
            "--config=/etc/kubernetes/kubelet.yml",
            f"--kubeconfig={kubeconfig}",
            f"--node-ip={ADDRESS}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
        )
        nodes = self.api.objects("nodes")
        hint = f"(see {self.folder / 'kubelet.log'})"
        until(lambda: nodes.get(NODE), f"the node to register {hint}")
        nodes.patch(NODE, spec={"podCIDR": PODS, "podCIDRs": [PODS]})
        self.box.spawn("kube-proxy", f"--kubeconfig={kubeconfig}", *PROXY)
        # It registers with a taint, which goes once it is ready.
        until(lambda: not nodes.get(NODE)["spec"].get("taints"), f"the node to be ready {hint}")
