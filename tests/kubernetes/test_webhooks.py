"""What an admission webhook stores is accepted, and the next run changes nothing."""

from ..bed.webhook import mutating
from ..nfs.site import IN_CLUSTER, PROVISIONER
from .site import pod_spec

CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
LABELS = {"app": "trial"}
DEPLOYMENT = {
    "selector": {"matchLabels": LABELS},
    "template": {"metadata": {"labels": LABELS}, "spec": pod_spec()},
}
MIRROR = "mirror.example.com/"


def round_up(spec):
    requests = spec["resources"]["requests"]
    requests["storage"] = f"{-(-int(requests['storage'].removesuffix('Gi')) // 10) * 10}Gi"


def mirror_and_inject(spec):
    containers = spec["template"]["spec"]["containers"]
    if all(container["name"] != "mesh" for container in containers):
        containers.append({"name": "mesh", "image": "mesh"})
    for container in containers:
        container["image"] = MIRROR + container["image"].removeprefix(MIRROR)
        variables = container.setdefault("env", [])
        if all(variable["name"] != "TZ" for variable in variables):
            variables.insert(0, {"name": "TZ", "value": "UTC"})


def test_a_size_that_is_rounded_up_converges(k8s):
    def run(size):
        return k8s.run("pvc", name="data", size=size, storage_class="expandable", wait=False)

    k8s.add_class("expandable", allowVolumeExpansion=True)
    with mutating(k8s, "persistentvolumeclaims", round_up, CLAIM):
        created = run("3Gi")
        assert (created["pvc"]["size"], "admission" in created["warnings"][0]) == ("10Gi", True)
        assert not run("3Gi")["changed"]

        k8s.add_volume(
            "disk", "10Gi", storageClassName="expandable", csi={"driver": "a", "volumeHandle": "a"}
        )
        k8s.await_phase(k8s.claims, "data", "Bound")
        assert run("12Gi")["pvc"]["size"] == "20Gi"
        assert not run("12Gi")["changed"]


def test_a_rewritten_image_a_variable_and_a_sidecar_converge(nfs):
    with mutating(nfs, "deployments", mirror_and_inject, DEPLOYMENT):
        for task in ({}, {"image": "example.com/provisioner:2"}, {"replicas": 2}):
            assert nfs.deploy(IN_CLUSTER, task)["changed"]
            with nfs.requests() as so_far:
                assert not nfs.deploy(IN_CLUSTER, task)["changed"]
                assert not any(request.is_write for request in so_far())
        own, sidecar = nfs.pod_spec()["containers"]
        assert (own["image"], sidecar["name"]) == (MIRROR + "example.com/provisioner:2", "mesh")

        # An edit by hand is still told from the webhook's.
        edited = [own | {"command": ["sleep"]}, sidecar]
        nfs.deployments.patch(PROVISIONER, spec={"template": {"spec": {"containers": edited}}})
        assert nfs.deploy(IN_CLUSTER)["changed"]
        assert nfs.pod_spec()["containers"] == [own, sidecar]
        assert not nfs.deploy(IN_CLUSTER)["changed"]
