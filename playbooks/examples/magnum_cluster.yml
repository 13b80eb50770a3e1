---
# One Kubernetes cluster, at any of three data centres: -e datacenter=codfw1dev
# Magnum has the Heat driver at the first two, and a Cluster API driver at `lab`.
- name: Build a Magnum cluster
  hosts: localhost
  gather_facts: false
  vars:
    datacenter: eqiad1
    for_heat: &for_heat
      docker_storage_driver: overlay2
      docker_volume_size: 10
      flavor: g4.cores1.ram2.disk20
      labels:
        kube_tag: v1.27.8-rancher2
        container_runtime: containerd
        containerd_version: 1.6.28
        containerd_tarball_sha256: f70736e52d61e5ad225f4fd21643b5ca1220013ab8b6c380434caeefb572da9b
        cloud_provider_tag: v1.27.3
        cinder_csi_plugin_tag: v1.27.3
        k8s_keystone_auth_tag: v1.27.3
        magnum_auto_healer_tag: v1.27.3
        octavia_ingress_controller_tag: v1.27.3
        calico_tag: v3.26.4

    magnum_cluster_name: tf-infra-test-127
    magnum_cluster_master_count: 1
    magnum_cluster_node_count: 1
    magnum_cluster_kubeconfig: "~/.kube/{{ magnum_cluster_name }}-{{ datacenter }}"
    magnum_cluster_template:
      coe: kubernetes
      dns_nameserver: 8.8.8.8
      fixed_network: VLAN/legacy
      floating_ip_enabled: false
      network_driver: calico

    magnum_cluster_site: "{{ datacenter }}"
    magnum_cluster_sites:
      codfw1dev:
        cloud: codfw1dev
        template:
          <<: *for_heat
          external_network: wan-transport-codfw
          fixed_subnet: cloud-instances2-b-codfw
          image: Fedora-CoreOS-34
          master_flavor: g4.cores1.ram2.disk20
      eqiad1:
        cloud: eqiad1
        template:
          <<: *for_heat
          external_network: wan-transport-eqiad
          fixed_subnet: cloud-instances2-b-eqiad
          image: Fedora-CoreOS-38
          master_flavor: g4.cores2.ram4.disk20
      lab:
        cloud: lab
        template:
          external_network: wan-transport-eqiad
          fixed_subnet: cloud-instances2-b-eqiad
          image: ubuntu-kube-v1.32.1
          flavor: g4.cores2.ram4.disk20
          master_flavor: g4.cores2.ram4.disk20
          labels:
            kube_tag: v1.32.1
  roles:
    - slipway.infra.magnum_cluster
