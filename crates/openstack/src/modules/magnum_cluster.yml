- name: Create a cluster, and wait until it is complete
  slipway.infra.magnum_cluster:
    cloud: production
    name: shop
    cluster_template: kubernetes-1.33
    master_count: 3
    master_lb_enabled: true
    node_count: 5
    labels:
      auto_healing_enabled: true
    merge_labels: true

- name: Upgrade it in place, and then grow it
  slipway.infra.magnum_cluster:
    cloud: production
    name: shop
    cluster_template: kubernetes-1.34
    node_count: 8

- name: Delete it, with an application credential
  slipway.infra.magnum_cluster:
    auth:
      auth_url: https://keystone.example.com/v3
      application_credential_id: "{{ credential_id }}"
      application_credential_secret: "{{ credential_secret }}"
    name: shop
    state: absent
