- name: Read the end of a Deployment's log
  slipway.infra.k8s_log:
    kind: Deployment
    namespace: shop
    name: shop
    tail_lines: 50
  register: shop
