- name: Add a group of autoscaled workers
  slipway.infra.magnum_node_group:
    cloud: production
    cluster: shop
    name: batch
    flavor: m1.xlarge
    role: batch
    min_node_count: 1
    max_node_count: 10

- name: Remove the group
  slipway.infra.magnum_node_group:
    cloud: production
    cluster: shop
    name: batch
    state: absent
