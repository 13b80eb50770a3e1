---
# The installer prints kubeadmin's password, hence no_log.
- name: Wait for {{ __ocp_install_stage.event }}
  ansible.builtin.command:
    argv: "{{ [__ocp_install.folder ~ '/openshift-install', 'wait-for', __ocp_install_stage.event, '--dir', __ocp_install.folder] + __ocp_install_flags }}"
  changed_when: false
  failed_when: false
  no_log: true
  register: __ocp_install_wait

- name: Report why the wait failed
  when: __ocp_install_wait.rc != 0
  ansible.builtin.fail:
    msg: >-
      The installer did not see {{ __ocp_install_stage.event }}. Run again to keep waiting. Its output ends:
      {{ (__ocp_install_wait.stderr_lines | default([]) | reject('search', '(?i)password') | list)[-15:] | join(' ') }}

- name: Record that this stage is complete
  ansible.builtin.copy:
    dest: "{{ __ocp_install.folder }}/{{ __ocp_install_stage.mark }}"
    content: ""
    mode: "0600"
