"""The oldest Kubernetes that we support.

It is one test, because each worker that got a part would start a control plane of its own.
"""

from ..bed.cluster import Cluster
from ..bed.csi import OlderResizer
from ..data.site import MIGRATION, DataSite
from ..nfs.site import EXTERNAL, IN_CLUSTER, NfsSite
from ..objects.manifests import deployment
from ..objects.site import ObjectsSite
from .site import DRIVER, NFS, Site


def test_the_oldest_server(tmp_path_factory):
    parts = [
        (Site, classes_volumes_and_claims_converge),
        (NfsSite, an_external_share_is_served),
        (NfsSite, a_server_in_the_cluster_is_deployed),
        (ObjectsSite, any_object_is_managed),
        (DataSite, a_statefulset_is_migrated),
        (Site, a_claim_grows),
        (Site, a_pending_growth_cannot_be_lowered),
        (Site, an_attributes_class_is_refused),
    ]
    with Cluster(tmp_path_factory.mktemp("oldest"), environment="oldest-kubernetes") as cluster:
        assert cluster.api.request("GET", "/version")["minor"] == "29"
        for kind, part in parts:
            with kind(cluster, tmp_path_factory.mktemp("site")) as site:
                part(site)


def changes_once(k8s, module, **args):
    changes = [k8s.run(module, check=check, **args)["changed"] for check in (True, False, False)]
    assert changes == [True, True, False], module


def classes_volumes_and_claims_converge(k8s):
    shared = {"size": "1Gi", "access_modes": ["RWX"], "storage_class": "files"}
    changes_once(k8s, "storage_class", name="files", provisioner=DRIVER)
    changes_once(k8s, "persistent_volume", name="share", nfs=NFS, **shared)
    changes_once(k8s, "pvc", name="data", volume_name="share", **shared)
    assert [claim["phase"] for claim in k8s.run("pvc_info")["claims"]] == ["Bound"]
    changes_once(k8s, "pvc", name="data", state="absent")
    k8s.await_phase(k8s.volumes, "share", "Released")
    changes_once(k8s, "persistent_volume", name="share", state="absent")
    changes_once(k8s, "storage_class", name="files", state="absent")


def an_external_share_is_served(nfs):
    changes_once(nfs, "nfs_provisioner", **nfs.task(EXTERNAL))
    assert nfs.claim()["spec"]["nfs"]["server"] == EXTERNAL["external_server"]


def a_server_in_the_cluster_is_deployed(nfs):
    changes_once(nfs, "nfs_provisioner", **nfs.task(IN_CLUSTER))


def any_object_is_managed(site):
    """This server has only the beta of aggregated discovery, which finds the group of `deploy`."""
    site.start_node()
    app = {"kind": "deploy", "name": "a", "namespace": site.namespace}
    changes_once(site, "k8s", **site.task(deployment("a"), apply=True, wait=True))
    changes_once(site, "k8s_scale", replicas=2, **app)
    assert site.run("k8s_log", tail_lines=1, **app)["log"] == "app now 0\n"
    site.add_idle_node()
    site.add("pods", site.idle_pod("lone", owner=None))
    changes_once(site, "k8s_drain", name=site.idle_node, delete_options={"force": True})
    changes_once(site, "k8s", state="absent", wait=True, **app)


def a_statefulset_is_migrated(data):
    tree = data.add_app(persistentVolumeClaimRetentionPolicy={"whenScaled": "Delete"})
    changes_once(data, "statefulset_storage", **MIGRATION | {"name": "db"})
    assert data.tree() == tree


def a_claim_grows(k8s):
    k8s.add_expandable_claim("data")
    growing = k8s.start_waiting("pvc", name="data", size="2Gi")
    OlderResizer(k8s.api, k8s.namespace, "data").grows_the_disk(needs_node=False)
    assert growing.succeeds()["pvc"]["capacity"] == "2Gi"


def a_pending_growth_cannot_be_lowered(k8s):
    k8s.add_expandable_claim("data")
    k8s.run("pvc", name="data", size="5Gi", wait=False)
    for check in (False, True):
        k8s.start("pvc", name="data", size="2Gi", wait=False, check=check).fails("lower", "5Gi")
    assert k8s.claims.get("data")["spec"]["resources"]["requests"]["storage"] == "5Gi"


def an_attributes_class_is_refused(k8s):
    """The server would accept the field and drop it."""
    k8s.add_expandable_claim("data")
    gold = {"volume_attributes_class": "gold", "storage_class": "expandable", "wait": False}
    k8s.refuses("pvc", "volume_attributes_class", name="new", size="1Gi", **gold)
    k8s.refuses("pvc", "volume_attributes_class", name="data", **gold)
    changes_once(k8s, "pvc", name="plain", size="1Gi", **gold | {"volume_attributes_class": ""})
