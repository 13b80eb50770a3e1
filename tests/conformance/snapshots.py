from functools import partial

from ..kubernetes.site import DRIVER
from .case import Case

case = partial(Case, site="snapshots")


def default_class(site):
    site.add_snapshot_class("usual", default=True)


def claim_and_class(site):
    site.add_disk_claim("data")
    default_class(site)


def taken(site):
    claim_and_class(site)
    site.add_ready_snapshot("monday", "data")


CASES = [
    case(
        "create",
        name="volume_snapshot",
        prepare=claim_and_class,
        args={"name": "monday", "claim": "data", "labels": {"a": "b"}},
    ),
    case(
        "delete", name="volume_snapshot", prepare=taken, args={"name": "monday", "state": "absent"}
    ),
    case(
        "create-default",
        name="volume_snapshot_class",
        prepare=default_class,
        args={"name": "new", "driver": DRIVER, "parameters": {"tier": "cold"}, "default": True},
    ),
    case("read", name="storage_info", prepare=taken, args={}, changes=False),
]
