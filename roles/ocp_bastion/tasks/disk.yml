---
- name: Mount the disk, and format it only if it is blank
  ansible.builtin.command:
    argv: [sh, -s, "{{ __ocp_bastion_mode }}", "{{ __ocp_bastion.nfs_wwn }}", "{{ __ocp_bastion.settings.nfs_path }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'mount_disk.sh') }}"
  check_mode: false
  register: __ocp_bastion_disk
  changed_when: __ocp_bastion_disk.stdout | length > 0
