- name: Copy a claim to a new one in another class, once
  slipway.infra.pvc_copy:
    namespace: shop
    source: {name: uploads}
    destination: {name: uploads-copy, storage_class: cheap}
    stop_workloads: true

- name: Bring a backup up to date, while the app runs
  slipway.infra.pvc_copy:
    source: {name: uploads, namespace: shop}
    destination: {name: uploads-backup, namespace: shop, reclaim_policy: Retain}
    overwrite: true
    allow_in_use: true

- name: Give the staging namespace a copy of production's files
  slipway.infra.pvc_copy:
    source: {name: uploads, namespace: shop}
    destination: {name: uploads, namespace: staging, create_namespace: true}
    allow_in_use: true
    image: registry.example.com/mirror/python:3.13-slim
