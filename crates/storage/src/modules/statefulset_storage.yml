- name: Grow every claim and the template, without restarting a pod
  slipway.infra.statefulset_storage:
    name: db
    namespace: shop
    size: 100Gi

- name: Move the claims of one template to another class
  slipway.infra.statefulset_storage:
    name: db
    namespace: shop
    template: wal
    storage_class: fast
    migrate: true
    stop_workloads: true
