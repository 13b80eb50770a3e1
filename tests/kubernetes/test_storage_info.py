import json

from ..bed.interceptor import Interceptor
from ..bed.processes import until
from ..bed.provisioners import PROVISIONED_BY
from .site import DRIVER, NFS, pod_spec

TRANSFER = {"labels": {"slipway.infra/transfer": "1"}}


def advice(result, kind):
    return {it["name"]: it["advice"] for it in result["findings"] if it["kind"] == kind}


def report(k8s, **args):
    return k8s.run("storage_info", namespace=k8s.namespace, **args)


def disk(handle):
    return {"driver": DRIVER, "volumeHandle": handle}


def add_released(k8s, name, annotations=None, claim=None, **spec):
    former = {"namespace": k8s.namespace, "name": claim or name, "uid": "gone"}
    k8s.add_volume(name, metadata={"annotations": annotations}, claimRef=former, **spec)
    k8s.await_phase(k8s.volumes, name, "Released")


def test_a_claim_is_unused_only_if_nothing_may_need_it(k8s):
    for name in ("kept", "mounted", "data-db-3", "owned", "golden"):
        k8s.add_bound_claim(name)
    k8s.add_bound_claim("erasable", csi=disk("a"), persistentVolumeReclaimPolicy="Delete")
    k8s.add_class("lazy", volumeBindingMode="WaitForFirstConsumer")
    golden = {"kind": "PersistentVolumeClaim", "name": "golden"}
    k8s.add_claim("clone", storageClassName="lazy", dataSource=golden)
    k8s.add_claim("stuck", volumeName="nowhere")
    k8s.add_pod("web", "mounted")
    template = {"metadata": {"name": "data"}, "spec": k8s.claims.get("stuck")["spec"]}
    db = k8s.add_controller(
        "statefulsets", "db", pod_spec(), replicas=0, volumeClaimTemplates=[template]
    )
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}
    owner["uid"] = db["metadata"]["uid"]
    k8s.claims.patch("owned", metadata={"ownerReferences": [owner]})

    result = k8s.run("storage_info")
    unused = advice(result, "unused_claim")
    assert list(unused) == ["clone", "erasable", "kept"]
    assert "holds no data" in unused["clone"]
    assert "erases its data" in unused["erasable"]
    assert "keeps the data" in unused["kept"]
    assert list(pending := advice(result, "pending_claim")) == ["stuck"]
    assert "nowhere, does not exist" in pending["stuck"]
    assert (result["not_checked"], result.get("warnings")) == ([], None)
    elsewhere = k8s.run("storage_info", namespace="default")
    assert (elsewhere["claims"], elsewhere["volumes"]) == ([], [])


def test_what_cannot_be_read_is_named_and_not_guessed(k8s):
    k8s.add_bound_claim("data")
    tenant = {"kubeconfig": k8s.grant(("persistentvolumeclaims", ["list"]), ("pods", ["list"]))}
    result = report(k8s, **tenant)
    assert (result["findings"], result["classes"], result["volumes"]) == ([], None, None)
    assert "no claim is called unused" in result["warnings"][0]
    assert any("every kind of workload" in it for it in result["not_checked"])
    k8s.start("storage_info", **tenant).fails("Set namespace")

    k8s.become_tenant("storage-info", namespace=k8s.namespace)
    assert "may erase its data" in advice(report(k8s), "unused_claim")["data"]


def test_there_should_be_exactly_one_default_class(k8s):
    assert "No class is the default" in advice(report(k8s), "default_class")[None]
    k8s.add_class("a", default=True)
    assert report(k8s)["findings"] == []
    k8s.add_class("b", default=True)
    assert "a and b are each a default" in advice(report(k8s), "default_class")[None]


def test_the_advice_on_a_released_volume_loses_no_other_data(k8s):
    made = {PROVISIONED_BY: DRIVER}
    k8s.add_bound_claim("live", nfs=NFS | {"path": "/a/live"})
    k8s.add_class("archiving", parameters={"archiveOnDelete": "true"})
    add_released(k8s, "dynamic", made, csi=disk("a"))
    add_released(k8s, "manual", claim="live", csi=disk("ab"))
    add_released(k8s, "former", made | {"slipway.infra/replaced-by": "live"}, csi=disk("b"))
    add_released(k8s, "parent", made, nfs=NFS | {"path": "/a/"})
    add_released(k8s, "archived", made, storageClassName="archiving")
    add_released(k8s, "doomed", made, csi=disk("c"), persistentVolumeReclaimPolicy="Delete")

    released = advice(report(k8s), "released_volume")
    erasable = [name for name, it in released.items() if "Policy to Delete" in it]
    assert erasable == ["dynamic", "former"]
    assert "recover: true and volume_name: dynamic" in released["dynamic"]
    assert "which replaces the new claim" in released["manual"]
    assert "replaced with volume live" in released["former"]
    assert "recover" not in released["former"]
    assert "Do not erase its data, which includes that of volume live" in released["parent"]
    assert "erase it on the storage system" in released["archived"]
    assert "due to be erased" in released["doomed"]


def test_nothing_that_an_unfinished_transfer_may_need_is_offered_for_deletion(k8s):
    k8s.add_class("usual", default=True)
    k8s.add_bound_claim("source")
    k8s.add_claim("scratch", metadata=TRANSFER, volumeName="nowhere")
    add_released(k8s, "halfway")
    of_data = {"annotations": {"slipway.infra/transfer-of": "migration of claim shop/data"}}
    k8s.objects("configmaps").create("record", TRANSFER | of_data)
    try:
        result = report(k8s)
    finally:
        k8s.objects("configmaps").delete("record")
    assert [(it["kind"], it["name"]) for it in result["findings"]] == [
        ("interrupted_transfer", "record"),
        ("interrupted_transfer", "scratch"),
        ("released_volume", "halfway"),
    ]
    record, _, volume = (it["advice"] for it in result["findings"])
    assert "migration of claim shop/data is running" in record
    assert "run the same task again" in record
    assert "Finish that first" in volume


def test_usage_comes_from_the_nodes_that_answer(k8s):
    def stats(claim, used, inodes=1):
        figures = {"usedBytes": used, "availableBytes": 100 - used, "capacityBytes": 105}
        figures |= {"inodesUsed": inodes, "inodesFree": 100 - inodes}
        return figures | {"pvcRef": {"namespace": k8s.namespace, "name": claim}}

    k8s.add_expandable_claim("full")
    k8s.add_bound_claim("share")
    for name in ("inodes", "roomy", "raw", "unheard"):
        k8s.add_bound_claim(name, csi=disk(name))
    until(lambda: k8s.objects("serviceaccounts").get("default"), "the default account")
    for claim, node in (("full", "up"), ("unheard", "silent"), ("roomy", "absent-node")):
        k8s.pods.create(claim, spec=pod_spec(claim) | {"nodeName": node})
    raw = {"capacityBytes": 100, "pvcRef": {"namespace": k8s.namespace, "name": "raw"}}
    volumes = [stats("full", 85), stats("share", 99), stats("inodes", 5, 97), stats("roomy", 84)]
    summary = {"pods": [{"volume": [*volumes, raw, {"name": "token"}]}, {}]}

    def as_kubelets(exchange):
        """The API server does not proxy to a node on loopback, so this answers in its place."""
        if exchange.seen.path == "/api/v1/nodes/up/proxy/stats/summary":
            exchange.answer(
                200, json.dumps(summary).encode(), **{"Content-Type": "application/json"}
            )
        elif "/nodes/silent/" in exchange.seen.path:
            exchange.hang()
        else:
            exchange.forward()

    with Interceptor(k8s.authority, as_kubelets) as proxy:
        through = {"environment": k8s.connection | proxy.variables}
        assert advice(report(k8s, **through), "nearly_full") == {}
        k8s.become_tenant("storage-info")
        assert "nodes/proxy" in report(k8s, usage=True)["warnings"][0]
        k8s.become_tenant("storage-usage")
        result = report(k8s, usage=True, clock_speed=5, **through)

    full = advice(result, "nearly_full")
    assert list(full) == ["full", "inodes", "share"]
    assert full["full"].endswith("85% of its space. Delete files, or raise its size with pvc.")
    assert "97% of its inodes" in full["inodes"]
    assert "migrate: true" in full["inodes"]
    assert "A larger claim would not help" in full["share"]
    usage = {it["name"]: it["usage"] for it in result["claims"]}
    assert (usage["roomy"]["used_bytes"], usage["raw"], usage["unheard"]) == (84, None, None)
    absent, silent = result["not_checked"]
    assert '"absent-node" not found' in absent
    assert "node silent" in silent
