- name: Create a template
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

- name: Replace the template with a changed one, although clusters use it
  slipway.infra.magnum_cluster_template:
    cloud: production
    name: kubernetes-1.33
    labels:
      kube_tag: v1.33.6
    replace: true
