- name: See what the role would give its modules
  slipway.infra.gke_multitenant_plan:
    project: acme-sandbox
    clusters:
      shop: {location: europe-west1}
    nodepools:
      shop:
        web: {node_count: 2}
  register: fleet
