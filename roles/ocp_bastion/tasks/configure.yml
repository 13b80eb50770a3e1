---
# The candidate is checked beside the live file, since AppArmor and SELinux let a daemon read little else.
- name: Write each config that its daemon accepts
  vars:
    __ocp_bastion_candidate: "{{ item.dest }}.candidate"
    __ocp_bastion_checker: >-
      cp "$0" {{ __ocp_bastion_candidate }} && {{ item.check | default('') }} {{ __ocp_bastion_candidate }} >&2;
      verdict=$?; rm {{ __ocp_bastion_candidate }}; exit $verdict
  ansible.builtin.template:
    src: "{{ item.src }}.j2"
    dest: "{{ item.dest }}"
    mode: "{{ '0600' if 'secret' in item else '0644' }}"
    validate: "{{ 'sh -c ' ~ __ocp_bastion_checker | quote ~ ' %s' if 'check' in item else omit }}"
  diff: "{{ ansible_diff_mode and 'secret' not in item }}"
  loop: "{{ __ocp_bastion_batch | map(attribute='files') | flatten }}"
  loop_control:
    label: "{{ item.dest }}"

- name: Run each daemon with its config
  ansible.builtin.command:
    argv: >-
      {{ ['sh', '-s', 'check' if ansible_check_mode else 'run', item.unit, item.action | default('restart'),
          item.ports | default([]) | join(' ')] + item.files | map(attribute='dest') | list }}
    stdin: "{{ lookup('ansible.builtin.file', 'apply_config.sh') }}"
  check_mode: false
  loop: "{{ __ocp_bastion_batch }}"
  loop_control:
    label: "{{ item.unit }}"
  register: __ocp_bastion_applied
  changed_when: __ocp_bastion_applied.stdout | length > 0
