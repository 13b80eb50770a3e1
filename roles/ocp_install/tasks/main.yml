---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_install_given_values | string is string
    quiet: true

- name: Refuse what does not describe a cluster
  when: __ocp_install_faults | length > 0
  ansible.builtin.fail:
    msg: "{{ __ocp_install_faults | join(' ') }}"

- name: See how far the install has come
  ansible.builtin.stat:
    path: "{{ __ocp_install_mark }}"
    get_checksum: false
  loop:
    - "~/openshift/{{ __ocp_install_id }}"
    - "~/openshift/{{ __ocp_install_id }}/.bootstrapped"
    - "~/openshift/{{ __ocp_install_id }}/.installed"
    - /etc/slipway/bastion.json
  loop_control:
    loop_var: __ocp_install_mark
  register: __ocp_install_found

- name: Find the home folder
  ansible.builtin.stat:
    path: "~"
  register: __ocp_install_home

- name: Read what the bastion offers
  when: __ocp_install_found.results[3].stat.exists
  ansible.builtin.slurp:
    src: /etc/slipway/bastion.json
  no_log: true
  register: __ocp_install_offer_file

- name: Fetch the client
  ansible.builtin.script:
    cmd: fetch.sh {{ ocp_install_openshift_client_tarball | quote }} oc /usr/local/bin
    creates: /usr/local/bin/oc

- name: Name what check mode cannot go through
  when: ansible_check_mode and not __ocp_install_is_installed | bool
  ansible.builtin.debug:
    msg: Would {{ 'finish the install of' if __ocp_install_is_prepared | bool else 'make the ignition files of' }} {{ __ocp_install_id }}.
  changed_when: true

- name: Install the cluster, or resume that
  when: not ansible_check_mode or __ocp_install_is_installed | bool
  block:
    - name: Make the ignition files, once
      when: not __ocp_install_is_prepared | bool
      ansible.builtin.include_tasks: prepare.yml

    - name: Serve the ignition files
      ansible.builtin.import_tasks: publish.yml

    - name: Bring the cluster up
      when: not ocp_install_prepare_only | bool
      ansible.builtin.include_tasks: install.yml
