from functools import partial

from ..nfs.site import EXTERNAL, IN_CLUSTER
from .case import Case

module = partial(Case, site="nfs", name="nfs_provisioner")
role = partial(module, is_role=True)


def task(*args, **more):
    return lambda nfs: nfs.task(*args, **more)


def deployed(*args, **more):
    return lambda nfs: nfs.deploy(*args, **more)


CASES = [
    role("external", args=task(EXTERNAL)),
    role("in-cluster", args=task(IN_CLUSTER)),
    role("absent", prepare=deployed(IN_CLUSTER), args=task(state="absent")),
    module("verify", args=task(EXTERNAL, verify=True)),
    module("mount-options", args=task(IN_CLUSTER, mount_options=["hard"], labels={"a": "b"})),
    module(
        "update",
        prepare=deployed(IN_CLUSTER),
        args=task(IN_CLUSTER, storage_size="60Gi", replicas=2, on_delete="retain", replace=True),
    ),
    module("inwards", prepare=deployed(EXTERNAL, mount_options=["hard"]), args=task(IN_CLUSTER)),
    module("outwards", prepare=deployed(IN_CLUSTER), args=task(EXTERNAL)),
    module(
        "delete-data",
        prepare=deployed(IN_CLUSTER, mount_options=["hard"]),
        args=task(state="absent", delete_data=True),
    ),
]
