---
- name: Serve ReadWriteMany claims from an NFS server in the cluster
  hosts: localhost
  gather_facts: false
  vars:
    # Names of its own, so that it can live beside the other example's provisioner.
    nfs_provisioner_name: nfs-local
    nfs_provisioner_storage_class_name: nfs-local
    nfs_provisioner_namespace: nfs-local
    # Any class that gives ReadWriteOnce volumes.
    nfs_provisioner_storage_class: lvms-vg-data
    nfs_provisioner_storage_size: 100Gi
    nfs_provisioner_verify: true
  roles:
    - slipway.infra.nfs_provisioner
