---
- name: Manage the NFS provisioner
  slipway.infra.nfs_provisioner:
    _role: nfs_provisioner
    _role_options: "{{ __nfs_provisioner_options }}"
  register: nfs_provisioner_result
