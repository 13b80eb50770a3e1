- name: Make a project for clusters on a Shared VPC
  slipway.infra.gcp_project:
    service_account_file: ~/keys/builder.json
    name: acme-dev-gke-clusters-0
    folder_id: folders/123456789012
    billing_account_id: 012345-6789AB-CDEF01
    labels:
      team: platform
    services: [dns, cloudkms]
    vpc_host_project: acme-dev-network-0

- name: Enable GKE in an existing project, with the credentials from gcloud
  slipway.infra.gcp_project:
    name: acme-sandbox
    services: [container.googleapis.com]
