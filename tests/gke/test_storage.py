"""From a cluster's result straight on to its storage, on the real API server."""

import base64
import os

from ..kubernetes.site import DRIVER
from ..playbooks import play, results
from .site import CLUSTER

PLUGIN = """#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "%s"}}'
"""


def test_the_endpoint_authority_and_kubeconfig_reach_the_cluster(ansible, gke, k8s):
    authority = base64.b64encode(k8s.authority.certificate.read_bytes()).decode()
    gke.add_cluster().update(
        endpoint=k8s.cluster.url.removeprefix("https://"),
        masterAuth={"clusterCaCertificate": authority},
    )
    token, plugin = k8s.cluster.tokens["operator"], gke.folder / "gke-gcloud-auth-plugin"
    plugin.write_text(PLUGIN % token)
    plugin.chmod(0o755)

    direct = {"host": "{{ shop.cluster.endpoint }}", "ca_cert": "{{ shop.cluster.ca_cert }}"}
    disks = {"name": "disks", "provisioner": DRIVER, "volume_binding_mode": "WaitForFirstConsumer"}
    claim = {"name": "data", "namespace": k8s.namespace, "size": "1Gi", "storage_class": "disks"}
    tasks = [
        {"slipway.infra.gke_cluster": CLUSTER, "register": "shop"},
        {"slipway.infra.storage_class": disks | direct | {"api_key": token}},
        {"slipway.infra.pvc": claim | {"kubeconfig": "{{ shop.cluster.kubeconfig }}"}},
    ]
    path = f"{gke.folder}:{os.environ['PATH']}"
    results(ansible.play(play(gke.folder, tasks=tasks), **gke.connection, PATH=path))
    assert k8s.claims.get("data")["spec"]["storageClassName"] == "disks"
