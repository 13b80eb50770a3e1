from functools import partial

from ..kubernetes.site import DRIVER, NFS
from .case import Case

case = partial(Case, site="k8s")


def two_classes(k8s):
    k8s.add_class("old", default=True)
    theirs = {"labels": {"theirs": "1"}}
    k8s.classes.create("fast", theirs, provisioner=DRIVER, parameters={"type": "ssd"})


def bound(k8s):
    k8s.add_bound_claim("data")


def erasable(k8s):
    # No driver is there to erase it, so a fault cannot change what the next run finds.
    disk = {"driver": DRIVER, "volumeHandle": "data"}
    k8s.add_bound_claim("data", csi=disk, persistentVolumeReclaimPolicy="Delete")


CASES = [
    case(
        "create",
        name="pvc",
        prepare=lambda k8s: k8s.add_volume("disk"),
        args={"name": "data", "size": "1Gi", "volume_name": "disk", "labels": {"a": "b"}},
    ),
    case(
        "list-in-a-new-namespace",
        name="pvc",
        args=lambda k8s: {
            "namespace": k8s.new_namespace,
            "create_namespace": True,
            "size": "1Gi",
            "wait": False,
            "claims": [{"name": "a"}, {"name": "b", "size": "2Gi"}],
        },
    ),
    case(
        "grow",
        name="pvc",
        prepare=lambda k8s: k8s.add_expandable_claim("data"),
        args={"name": "data", "size": "2Gi", "annotations": {"a": "b"}, "wait": False},
    ),
    case("delete", name="pvc", prepare=bound, args={"name": "data", "state": "absent"}),
    case(
        "retain-and-delete",
        name="pvc",
        prepare=erasable,
        args={"name": "data", "state": "absent", "reclaim_policy": "Retain"},
    ),
    case("read", name="pvc_info", prepare=bound, args={}, changes=False),
    case(
        "create",
        name="persistent_volume",
        args={"name": "disk", "size": "1Gi", "nfs": NFS, "claim": {"name": "data"}},
    ),
    case(
        "list",
        name="persistent_volume",
        prepare=bound,
        args={"size": "2Gi", "nfs": NFS, "volumes": [{"name": "data"}, {"name": "new"}]},
    ),
    case(
        "rebind",
        name="persistent_volume",
        prepare=lambda k8s: k8s.add_released_volume("disk"),
        args={"name": "disk", "claim": {"name": "new"}, "rebind": True},
    ),
    case(
        "delete",
        name="persistent_volume",
        prepare=lambda k8s: k8s.add_volume("disk"),
        args={"name": "disk", "state": "absent"},
    ),
    case(
        "create-default",
        name="storage_class",
        prepare=two_classes,
        args={"name": "new", "provisioner": DRIVER, "default": True},
    ),
    case(
        "replace",
        name="storage_class",
        prepare=two_classes,
        args={"name": "fast", "parameters": {}, "replace": True},
    ),
    case(
        "delete",
        name="storage_class",
        prepare=two_classes,
        args={"name": "fast", "state": "absent"},
    ),
    case(
        "create",
        name="static_volumes",
        is_role=True,
        args=lambda k8s: {
            "namespace": k8s.new_namespace,
            "defaults": {"size": "1Gi", "nfs": NFS},
            "volumes": {"a": None, "b": {"nfs": {"path": "/b"}, "claim": {"name": "of-b"}}},
        },
    ),
    case(
        "move",
        name="static_volumes",
        prepare=erasable,
        args=lambda k8s: {
            "namespace": k8s.namespace,
            "volumes": {
                "data": {"state": "absent", "reclaim_policy": "Retain"},
                "larger": {"size": "2Gi", "nfs": NFS, "claim": "data"},
            },
        },
    ),
]
