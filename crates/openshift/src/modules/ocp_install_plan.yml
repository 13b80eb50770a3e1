- name: Show an install's progress, and what it would download
  slipway.infra.ocp_install_plan:
    version: "4.20"
    cluster:
      id: shop
      domain: example.com
      cidr: 10.9.0.0/24
      nodes:
        - {name: master-0, role: master, ip: 10.9.0.21}
  no_log: true
  register: install
