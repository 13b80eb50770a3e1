---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_install_given_values | string is string
    quiet: true

- name: Refuse to run on several hosts
  when: ansible_play_hosts | length > 1
  ansible.builtin.fail:
    msg: Run ocp_install on one host, such as ocp_bastions[0]. Each would make another cluster.

# The result may hold the proxy's password. A failure does not, so the next task shows it.
- name: See how far the install has come
  slipway.infra.ocp_install_plan:
    _role: ocp_install
    _role_options: "{{ __ocp_install_plan_options }}"
    published: "{{ ocp_powervs_cluster | default(none) }}"
  no_log: true
  ignore_errors: true
  register: __ocp_install

- name: Refuse what does not describe a cluster
  when: __ocp_install is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_install.msg }}"

- name: See that a new cluster may be made
  when: not __ocp_install.is_prepared
  ansible.builtin.include_tasks: preflight.yml

- name: Fetch the client
  when: __ocp_install.client is not none
  ansible.builtin.script:
    cmd: fetch.sh {{ __ocp_install.client.url | quote }} {{ __ocp_install.client.sha256 | quote }} oc /usr/local/bin
    creates: /usr/local/bin/oc

- name: Name what check mode cannot go through
  when: ansible_check_mode and not __ocp_install.is_installed
  ansible.builtin.debug:
    msg: Would {{ 'finish the install of' if __ocp_install.is_prepared else 'make the ignition files of' }} {{ __ocp_install.id }}.
  changed_when: true

- name: Install the cluster, or resume that
  when: not ansible_check_mode or __ocp_install.is_installed
  block:
    - name: Make the ignition files, once
      when: not __ocp_install.is_prepared
      ansible.builtin.include_tasks: prepare.yml

    - name: Serve the ignition files
      ansible.builtin.import_tasks: publish.yml

    - name: Bring the cluster up
      when: not ocp_install_prepare_only | bool
      ansible.builtin.include_tasks: install.yml
