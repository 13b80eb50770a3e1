"""Reads a project and its cluster with Google's own clients, and prints what they make of them.

It needs the `google` environment. The token is given, so nothing looks for other credentials.
"""

import json
import sys

from google.cloud import container_v1
from google.cloud.container_v1.services.cluster_manager.transports import (
    ClusterManagerRestTransport,
)
from google.oauth2.credentials import Credentials
from googleapiclient.discovery import build


def read(url, token, project, location, cluster):
    credentials = Credentials(token)

    def api(name, version, root=""):
        options = {"api_endpoint": f"{url}/{name}/{root}"}
        return build(name, version, credentials=credentials, client_options=options)

    transport = ClusterManagerRestTransport(host=f"{url}/container", credentials=credentials)
    gke = container_v1.ClusterManagerClient(transport=transport)
    name = f"projects/{project}"
    place = f"{name}/locations/{location}"
    found = gke.get_cluster(name=f"{place}/clusters/{cluster}")
    operations = gke.list_operations(request={"parent": place}).operations
    compute = api("compute", "v1", "compute/v1/")
    return {
        "cluster": container_v1.Cluster.to_dict(found, use_integers_for_enums=False),
        "operations": [(it.operation_type.name, it.status.name) for it in operations],
        "project": api("cloudresourcemanager", "v3").projects().get(name=name).execute(),
        "billing": api("cloudbilling", "v1").projects().getBillingInfo(name=name).execute(),
        "host": compute.projects().getXpnHost(project=project).execute(),
    }


if __name__ == "__main__":
    print(json.dumps(read(*sys.argv[1:])))
