- name: Describe a kind of cluster
  slipway.infra.magnum_cluster_template:
    cloud: production
    name: kubernetes-1.33
    coe: kubernetes
    image: ubuntu-kube-v1.33
    flavor: m1.large
    master_flavor: m1.medium
    external_network: public
    network_driver: calico
    floating_ip_enabled: false
    labels:
      kube_tag: v1.33.5

- name: Change it although clusters use it, by giving its name to a new one
  slipway.infra.magnum_cluster_template:
    cloud: production
    name: kubernetes-1.33
    labels:
      kube_tag: v1.33.6
    replace: true
