- name: Compute the options for a cluster at one of two sites
  slipway.infra.magnum_cluster_plan:
    variables: {name: shop, cluster_template: k8s-1.34}
    sites:
      north: {cloud: north}
      south: {cloud: south, node_count: 5}
    site: south
  register: tasks
