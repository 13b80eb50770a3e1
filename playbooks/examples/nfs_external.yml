---
- name: Serve ReadWriteMany claims from an existing NFS share
  hosts: localhost
  gather_facts: false
  vars:
    nfs_provisioner_external_server: 192.0.2.10
    nfs_provisioner_external_path: /exports/cluster
    nfs_provisioner_verify: true
  roles:
    - slipway.infra.nfs_provisioner
  tasks:
    - name: Claim a directory of it
      slipway.infra.pvc:
        name: uploads
        namespace: shop
        create_namespace: true
        size: 10Gi
        access_modes: [ReadWriteMany]
        storage_class: "{{ nfs_provisioner_result.storage_class_name }}"
