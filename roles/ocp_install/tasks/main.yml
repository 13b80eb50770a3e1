---
# Fail early on a broken template: later, the `default` filter would treat that variable as unset.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_install_given_values | string is string
    quiet: true

- name: Refuse to run on several hosts
  when: ansible_play_hosts | length > 1
  ansible.builtin.fail:
    msg: Run ocp_install on one host, such as ocp_bastions[0]. Each host would install a separate cluster.

# The result may contain the proxy's password, hence no_log. An error message does not, so the next task shows it.
- name: Validate the variables, and read the install's progress
  slipway.infra.ocp_install_plan:
    _role: ocp_install
    _role_options: "{{ __ocp_install_plan_options }}"
    published: "{{ ocp_powervs_cluster | default(none) }}"
  no_log: true
  ignore_errors: true
  register: __ocp_install

- name: Stop if the validation failed
  when: __ocp_install is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_install.msg }}"

- name: Check that a new cluster can be installed
  when: not __ocp_install.is_prepared
  ansible.builtin.include_tasks: preflight.yml

- name: Download oc
  when: __ocp_install.client is not none
  ansible.builtin.script:
    cmd: fetch.sh {{ __ocp_install.client.url | quote }} {{ __ocp_install.client.sha256 | quote }} oc /usr/local/bin
    creates: /usr/local/bin/oc

- name: Report the next stage, which check mode cannot simulate
  when: ansible_check_mode and not __ocp_install.is_installed
  ansible.builtin.debug:
    msg: Would {{ 'finish the install of' if __ocp_install.is_prepared else 'generate the ignition files of' }} {{ __ocp_install.id }}.
  changed_when: true

- name: Start or resume the install
  when: not ansible_check_mode or __ocp_install.is_installed
  block:
    - name: Generate the ignition files, if they do not exist
      when: not __ocp_install.is_prepared
      ansible.builtin.include_tasks: prepare.yml

    - name: Serve the ignition files
      ansible.builtin.import_tasks: publish.yml

    - name: Bring the cluster up
      when: not ocp_install_prepare_only | bool
      ansible.builtin.include_tasks: install.yml
