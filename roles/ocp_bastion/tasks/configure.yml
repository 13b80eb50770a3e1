---
# The candidate is checked beside the live file, since AppArmor and SELinux let a daemon read little else.
- name: Write each config that its daemon accepts
  vars:
    __ocp_bastion_candidate: "{{ __ocp_bastion_file.dest }}.candidate"
    __ocp_bastion_checker: >-
      cp "$0" {{ __ocp_bastion_candidate }} && {{ __ocp_bastion_file.check | default('') }} {{ __ocp_bastion_candidate }} >&2;
      verdict=$?; rm {{ __ocp_bastion_candidate }}; exit $verdict
  ansible.builtin.template:
    src: "{{ __ocp_bastion_file.src }}.j2"
    dest: "{{ __ocp_bastion_file.dest }}"
    mode: "{{ '0600' if 'secret' in __ocp_bastion_file else '0644' }}"
    validate: "{{ 'sh -c ' ~ __ocp_bastion_checker | quote ~ ' %s' if 'check' in __ocp_bastion_file else omit }}"
  diff: "{{ ansible_diff_mode and 'secret' not in __ocp_bastion_file }}"
  loop: "{{ __ocp_bastion_batch | map(attribute='files') | flatten }}"
  loop_control:
    loop_var: __ocp_bastion_file
    label: "{{ __ocp_bastion_file.dest }}"

- name: Run each daemon with its config
  ansible.builtin.command:
    argv: >-
      {{ ['sh', '-s', __ocp_bastion_mode, __ocp_bastion_service.unit, __ocp_bastion_service.action | default('restart'),
          __ocp_bastion_service.ports | default([]) | join(' ')] + __ocp_bastion_service.files | map(attribute='dest') | list }}
    stdin: "{{ lookup('ansible.builtin.file', 'apply_config.sh') }}"
  check_mode: false
  loop: "{{ __ocp_bastion_batch }}"
  loop_control:
    loop_var: __ocp_bastion_service
    label: "{{ __ocp_bastion_service.unit }}"
  register: __ocp_bastion_applied
  changed_when: __ocp_bastion_applied.stdout | length > 0
