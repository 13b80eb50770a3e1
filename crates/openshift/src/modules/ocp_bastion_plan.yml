- name: Show the values that the role would use in its templates
  slipway.infra.ocp_bastion_plan:
    cluster:
      id: shop
      domain: example.com
      cidr: 10.9.0.0/24
      gateway: 10.9.0.1
      bastions:
        - {name: bastion, ip: 10.9.0.10}
    system:
      family: RedHat
      distribution: RedHat
      version: "9"
      links:
        - {ifname: env2, addr_info: [{local: 10.9.0.10}]}
  no_log: true
  register: bastion
