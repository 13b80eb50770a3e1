- name: Claim 10Gi of the default class, and wait until it is bound
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    create_namespace: true
    size: 10Gi

- name: Grow it in place, unless an autoscaler has made it larger already
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    size: 20Gi
    size_is_minimum: true

- name: Bind to an existing volume that has no class
  slipway.infra.pvc:
    name: archive
    namespace: shop
    size: 1Ti
    access_modes: [RWX]
    storage_class: ""
    volume_name: archive

- name: Restore a snapshot into a new claim
  slipway.infra.pvc:
    name: restored
    namespace: shop
    size: 20Gi
    data_source:
      kind: VolumeSnapshot
      name: uploads-monday

- name: Make several claims that share their settings
  slipway.infra.pvc:
    namespace: shop
    storage_class: fast
    size: 5Gi
    labels:
      team: checkout
    claims:
      - name: carts
      - name: orders
        size: 50Gi

- name: Delete a claim that no workload needs, and keep its data
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    reclaim_policy: Retain
    state: absent

- name: Move a claim's data to another class, stopping its app meanwhile
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    storage_class: fast
    migrate: true
    stop_workloads: true

- name: Put a claim back to a snapshot
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    data_source: {kind: VolumeSnapshot, name: uploads-monday}
    restore: true
    stop_workloads: true

- name: Move a claim to another namespace
  slipway.infra.pvc:
    name: uploads
    namespace: storefront
    moved_from: {name: uploads, namespace: shop}

- name: Take back a claim that was deleted by mistake
  slipway.infra.pvc:
    name: uploads
    namespace: shop
    recover: true
