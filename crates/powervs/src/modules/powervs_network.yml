- name: Create a private network
  slipway.infra.powervs_network:
    name: ocp-net
    cidr: 192.168.25.0/24
    dns_servers: [192.168.25.2]

- name: Create a public network
  slipway.infra.powervs_network:
    name: shop-pub-net
    network_type: public
