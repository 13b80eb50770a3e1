---
- name: Read the ignition files
  ansible.builtin.slurp:
    src: "{{ __ocp_install_folder }}/{{ item }}.ign"
  loop: "{{ __ocp_install_served }}"
  no_log: true
  register: __ocp_install_ignitions

- name: Put them on each bastion
  ansible.builtin.copy:
    dest: /var/www/html/ignition/{{ item[1] }}.ign
    content: "{{ (__ocp_install_ignitions.results | selectattr('item', 'eq', item[1]) | first).content | b64decode | string }}"
    mode: "0644"
  delegate_to: "{{ item[0] }}"
  diff: false
  loop: "{{ __ocp_install_bastions | product(__ocp_install_served) | list }}"
