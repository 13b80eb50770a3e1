---
- name: Validate and write the config files
  ansible.builtin.template:
    src: "{{ __ocp_bastion_file.src }}.j2"
    dest: "{{ __ocp_bastion_file.dest }}"
    mode: "{{ '0600' if __ocp_bastion_file.is_secret else '0644' }}"
    validate: "{{ __ocp_bastion_file.validate or omit }}"
  diff: "{{ ansible_diff_mode and not __ocp_bastion_file.is_secret }}"
  loop: "{{ __ocp_bastion_batch.files }}"
  loop_control:
    loop_var: __ocp_bastion_file
    label: "{{ __ocp_bastion_file.dest }}"

- name: Start each service, or restart it if its config changed
  ansible.builtin.command:
    argv: "{{ ['sh', '-s', __ocp_bastion_mode] + __ocp_bastion_unit }}"
    stdin: "{{ lookup('ansible.builtin.file', 'apply_config.sh') }}"
  check_mode: false
  loop: "{{ __ocp_bastion_batch.units }}"
  loop_control:
    loop_var: __ocp_bastion_unit
    label: "{{ __ocp_bastion_unit[0] }}"
  register: __ocp_bastion_applied
  changed_when: __ocp_bastion_applied.stdout | length > 0
