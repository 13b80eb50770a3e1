- name: Read one cluster, with its node groups
  slipway.infra.magnum_cluster_info:
    cloud: production
    name: shop
  register: shop
