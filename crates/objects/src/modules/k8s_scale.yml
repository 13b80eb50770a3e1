- name: Run three replicas, and wait until they are ready
  slipway.infra.k8s_scale:
    kind: Deployment
    namespace: shop
    name: shop
    replicas: 3
    wait_timeout: 120

- name: Stop every Deployment of a team
  slipway.infra.k8s_scale:
    kind: Deployment
    namespace: shop
    label_selectors: [team=checkout]
    replicas: 0
