- name: Let two workers join, and wait until they are Ready
  slipway.infra.openshift_nodes:
    domain: shop.example.com
    nodes:
      - {name: worker-0, ip: 192.168.25.20}
      - {name: worker-1, ip: 192.168.25.21}
