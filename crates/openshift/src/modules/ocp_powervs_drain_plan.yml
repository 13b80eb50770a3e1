- name: Find the node of a worker that will be deleted
  slipway.infra.ocp_powervs_drain_plan:
    cluster_id: shop
    masters: [192.168.10.11]
    addresses: [192.168.10.23]
  register: drain
