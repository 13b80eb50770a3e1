---
- name: Provide ReadWriteMany storage from an NFS share
  hosts: localhost
  connection: local
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: nfs_provisioner
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.nfs_provisioner
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_nfs_provisioner:
            mode: "{{ nfs_provisioner_result.mode }}"
            server: "{{ nfs_provisioner_result.server }}"
            path: "{{ nfs_provisioner_result.path }}"
            storage_class_name: "{{ nfs_provisioner_result.storage_class_name }}"
