from ..bed.node import Node
from ..bed.provisioners import add_disk_class
from ..kubernetes.site import IN_NAMESPACE, IN_THE_CLUSTER, Site

SERVER = "192.0.2.10"
EXTERNAL = {"external_server": SERVER, "external_path": "/exports/a"}
ELSEWHERE = EXTERNAL | {"external_path": "/exports/b"}
IN_CLUSTER = {"storage_class": "disks"}
MODES = {"external": EXTERNAL, "in_cluster": IN_CLUSTER}
PROVISIONER = "nfs-client-provisioner"
NFS_SERVER = "nfs-server-nfs-client"
POLICY = "nfs-server-nfs-client-clients"
CLUSTER_ROLE = "slipway-nfs-provisioner-nfs-client"
ENFORCE = "pod-security.kubernetes.io/enforce"


class NfsSite(Site):
    """The provisioner goes into `new_namespace`, and its users' claims into `namespace`."""

    def __init__(self, cluster, folder):
        super().__init__(cluster, folder)
        self.node = Node(self.api, {SERVER: ["/exports/a", "/exports/b"]})
        self.deployments = self.deployed("deployments")

    def __enter__(self):
        self.node.__enter__()
        return self

    def __exit__(self, *ending):
        self.node.__exit__(*ending)
        self.clear()

    def deployed(self, plural):
        return self.api.objects(plural, self.new_namespace)

    def task(self, *args, **more):
        task = {"namespace": self.new_namespace, "wait_timeout": 60}
        for part in (*args, more):
            task |= part
        if task.get("storage_class") == "disks" and not self.classes.get("disks"):
            add_disk_class(self.api, "disks")
        return task

    def deploying(self, *args, **more):
        return self.start("nfs_provisioner", **self.task(*args, **more))

    def deploy(self, *args, **more):
        return self.deploying(*args, **more).succeeds()

    def refuses_to_deploy(self, args, *saying):
        self.refuses("nfs_provisioner", *saying, **self.task(args))

    def objects_to_deploy(self, args, *saying):
        self.objects_to("nfs_provisioner", *saying, **self.task(args))

    def claim(self, name="data", storage_class="nfs-client"):
        """Returns the volume that the claim gets."""
        args = {"size": "1Gi", "access_modes": ["RWX"], "wait_timeout": 60}
        claim = self.run("pvc", name=name, storage_class=storage_class, **args)["pvc"]
        return self.volumes.get(claim["volume_name"])

    def pod_spec(self, deployment=PROVISIONER):
        return self.deployments.get(deployment)["spec"]["template"]["spec"]

    def made(self):
        """Everything that carries the collection's label, as (plural, name)."""
        inside = [(p, self.deployed(p)) for p in [*IN_NAMESPACE, "persistentvolumeclaims"]]
        kinds = inside + [(plural, self.api.objects(plural)) for plural in IN_THE_CLUSTER]
        return {(plural, name) for plural, objects in kinds for name in objects.names("slipway")}

    def may(self, account, verb, resource, group="", **attributes):
        user = f"system:serviceaccount:{self.new_namespace}:{account}"
        return self.allows(user, verb=verb, resource=resource, group=group, **attributes)
