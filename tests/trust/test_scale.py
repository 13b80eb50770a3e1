"""Long lists and large clusters fit in the memory and the processor time that they need."""

import copy
import json

import pytest

from ..bed.stand_in import Refusal, StandIn
from ..kubernetes.site import NFS
from .limits import capped, entries

LOCAL = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "Immediate"}


class Crowd(StandIn):
    """Serves copies of what the real server has stored. It would take minutes to store as many."""

    def __init__(self):
        super().__init__()
        self.objects = {}

    def add(self, plural, sample, count=1):
        copies = [copy.deepcopy(sample) for _ in range(count)]
        for number, each in enumerate(copies[1:]):
            each["metadata"] |= {"name": f"copy-{number}", "uid": str(number)}
        self.objects[plural] = copies

    def dispatch(self, call, _):
        *_, plural, last = call.path.split("/")
        if last not in self.objects and plural in self.objects:
            named = [it for it in self.objects[plural] if it["metadata"]["name"] == last]
            if not named:
                raise Refusal(404, {"kind": "Status", "code": 404, "reason": "NotFound"})
            return 200, named[0]
        everything = self.objects.get(last, [])
        start = int(call.query.get("continue", 0))
        end = start + int(call.query.get("limit", len(everything)))
        metadata = {"resourceVersion": "1"} | (
            {"continue": str(end)} if end < len(everything) else {}
        )
        return 200, {"metadata": metadata, "items": everything[start:end]}


@pytest.fixture
def crowd():
    server = Crowd()
    yield server
    server.stop()


def info(k8s, crowd, memory, **args):
    args |= {"host": crowd.url, "namespace": k8s.namespace}
    return capped("pvc_info", json.dumps(args), k8s.folder, memory)["claims"]


def test_ten_thousand_claims_fit(k8s):
    labels = {f"example.com/label-{number}": "value" for number in range(10)}
    args = {"size": "1Gi", "labels": labels, "claims": entries(10_000), "_ansible_check_mode": True}
    result = capped("pvc", json.dumps(args | {"wait": False}), k8s.folder, **k8s.connection)
    assert [claim["changed"] for claim in result["claims"]] == [True] * 10_000


def test_fifty_thousand_volumes_fit(k8s):
    args = {"size": "1Gi", "nfs": NFS, "volumes": entries(50_000), "_ansible_check_mode": True}
    result = capped("persistent_volume", json.dumps(args), k8s.folder, **k8s.connection)
    assert [volume["changed"] for volume in result["volumes"]] == [True] * 50_000


def test_pending_claims_are_explained_without_each_looking_at_every_volume(k8s, crowd):
    crowd.add("storageclasses", k8s.add_class("local", **LOCAL))
    crowd.add("persistentvolumes", k8s.add_volume("disk", storageClassName="local"), 2_000)
    crowd.add(
        "persistentvolumeclaims", k8s.add_claim("data", "2Gi", storageClassName="local"), 2_000
    )
    claims = info(k8s, crowd, 300 << 20)
    assert ["No volume fits" in claim["reason"] for claim in claims] == [True] * 2_000


def test_one_claim_is_explained_in_a_large_cluster_with_little_memory(k8s, crowd):
    crowd.add("storageclasses", k8s.add_class("local", **LOCAL))
    crowd.add("persistentvolumes", k8s.add_volume("disk", storageClassName="local"), 13_000)
    crowd.add("persistentvolumeclaims", k8s.add_claim("data", "2Gi", storageClassName="local"))
    crowd.add("pods", k8s.add_pod("web", "other"), 5_000)
    [claim] = info(k8s, crowd, 64 << 20, name="data")
    assert "No volume fits" in claim["reason"]
