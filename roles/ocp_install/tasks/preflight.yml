---
# New ignition files would contain new certificate authorities, which an existing cluster does not trust.
- name: Refuse to generate ignition files for a running cluster
  ansible.builtin.wait_for:
    host: "{{ __ocp_install_node.ip }}"
    port: 6443
    state: stopped
    connect_timeout: 2
    timeout: 3
    msg: >-
      An API server answers on {{ __ocp_install_node.name }}, but this host has no {{ __ocp_install.folder }}.
      Restore that folder from a backup, or delete the cluster's machines.
  check_mode: false
  loop: "{{ __ocp_install.control_plane }}"
  loop_control:
    loop_var: __ocp_install_node
    label: "{{ __ocp_install_node.name }}"

- name: Look for files left by a cluster that is powered off
  ansible.builtin.stat:
    path: "{{ __ocp_install_trace[1] }}"
    get_checksum: false
  delegate_to: "{{ __ocp_install_trace[0] }}"
  loop: "{{ __ocp_install_bastions | product(['/var/www/html/ignition/master.ign', '/var/lib/slipway/bootstrap-retired']) | list }}"
  loop_control:
    loop_var: __ocp_install_trace
  register: __ocp_install_traces

- name: Refuse to generate ignition files for a cluster that is powered off
  vars:
    __ocp_install_left: "{{ __ocp_install_traces.results | selectattr('stat.exists') | map(attribute='__ocp_install_trace') | map('join', ':') | list }}"
  when: __ocp_install_left | length > 0
  ansible.builtin.fail:
    msg: >-
      A bastion has already served a cluster, but this host has no {{ __ocp_install.folder }}. Restore that folder from a
      backup. If that cluster's machines are gone, delete {{ __ocp_install_left | join(' and ') }}, and run ocp_bastion again.

# The result contains the pull secret, hence no_log. An error message does not, so the next task shows it.
- name: Build the installer's input
  slipway.infra.ocp_install_plan:
    _role: ocp_install
    _role_options: "{{ __ocp_install_plan_options }}"
    published: "{{ ocp_powervs_cluster | default(none) }}"
    new_cluster:
      pull_secret: >-
        {{ ocp_install_pull_secret | default('', true)
           or (lookup('ansible.builtin.file', __ocp_install_secret_file) if __ocp_install_secret_file is file else omit) }}
      pull_secret_file: "{{ __ocp_install_secret_file }}"
  no_log: true
  ignore_errors: true
  register: __ocp_install_new

- name: Stop if the installer's input is invalid
  when: __ocp_install_new is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_install_new.msg }}"
