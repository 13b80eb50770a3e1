from functools import partial

from ..bed.processes import until
from ..data.site import CLAIM, MIGRATION
from .case import Case

case = partial(Case, site="data")
# Its class waits for a pod.
BACKUP = {"name": "backup", "storage_class": "fast", "reclaim_policy": "Retain"}


def app(data):
    data.add_app()


def deleted_claim(data):
    data.add_filled_claim(CLAIM)
    volume = data.volume_of()["metadata"]["name"]
    data.volumes.patch(volume, spec={"persistentVolumeReclaimPolicy": "Retain"})
    data.claims.delete(CLAIM)
    until(lambda: data.policy_and_phase(volume)[1] == "Released", "the volume's release")


CASES = [
    case("migrate", name="pvc", prepare=app, args=MIGRATION),
    case("recover", name="pvc", prepare=deleted_claim, args={"name": CLAIM, "recover": True}),
    case(
        "rename",
        name="pvc",
        prepare=lambda data: data.add_filled_claim(CLAIM),
        args={"name": "renamed", "moved_from": {"name": CLAIM}},
    ),
    case(
        "back-up",
        name="pvc_copy",
        prepare=app,
        args={"source": {"name": CLAIM}, "destination": BACKUP, "stop_workloads": True},
    ),
    case(
        "grow",
        name="statefulset_storage",
        prepare=lambda data: data.add_set(storage_class="fast"),
        args={"name": "db", "size": "2Gi"},
    ),
]
