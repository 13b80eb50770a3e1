- name: Write a kubeconfig for the tasks that follow
  slipway.infra.magnum_kubeconfig:
    cloud: production
    cluster: shop
    path: ~/.kube/shop
  register: shop_kubeconfig
