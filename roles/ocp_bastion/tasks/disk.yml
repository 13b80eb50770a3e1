---
- name: Mount the disk, and format it only if it is blank
  ansible.builtin.command:
    argv: [sh, -s, "{{ 'check' if ansible_check_mode else 'run' }}", "{{ __ocp_bastion.nfs_wwn }}", "{{ ocp_bastion_nfs_path }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'mount_disk.sh') }}"
  check_mode: false
  register: __ocp_bastion_disk
  changed_when: __ocp_bastion_disk.stdout | length > 0
