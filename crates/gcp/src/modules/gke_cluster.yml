- name: Create a private cluster, and wait until it runs
  slipway.infra.gke_cluster:
    project: acme-dev-gke-clusters-0
    name: shop
    location: europe-west1
    network_project: acme-dev-network-0
    network: shared
    subnetwork: gke-shop
    pods_range: pods
    services_range: services
    private_nodes: true
    master_authorized_ranges:
      office: 203.0.113.0/24
    release_channel: STABLE
    workload_identity: true
  register: shop

- name: Upgrade two control planes in parallel
  slipway.infra.gke_cluster:
    project: acme-dev-gke-clusters-0
    version: "1.34"
    clusters:
      - {name: shop, location: europe-west1}
      - {name: batch, location: europe-west4-a}

- name: Delete a cluster
  slipway.infra.gke_cluster:
    project: acme-dev-gke-clusters-0
    name: batch
    location: europe-west4-a
    state: absent
    deletion_protection: false
