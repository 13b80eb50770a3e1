- name: Reserve an address for keepalived
  slipway.infra.powervs_network_interface:
    network: ocp-net
    name: shop-vip
  register: vip
