---
- name: Read the ignition files
  ansible.builtin.slurp:
    src: "{{ __ocp_install.folder }}/{{ __ocp_install_kind }}.ign"
  loop: "{{ __ocp_install.served }}"
  loop_control:
    loop_var: __ocp_install_kind
  no_log: true
  register: __ocp_install_ignitions

- name: Copy the ignition files to each bastion
  ansible.builtin.copy:
    dest: /var/www/html/ignition/{{ __ocp_install_copy[1] }}.ign
    content: "{{ (__ocp_install_ignitions.results | selectattr('__ocp_install_kind', 'eq', __ocp_install_copy[1]) | first).content | b64decode | string }}"
    mode: "0644"
  delegate_to: "{{ __ocp_install_copy[0] }}"
  diff: false
  loop: "{{ __ocp_install_bastions | product(__ocp_install.served) | list }}"
  loop_control:
    loop_var: __ocp_install_copy
