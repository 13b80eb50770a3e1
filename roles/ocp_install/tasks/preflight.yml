---
# New ignition files would have new certificate authorities, which that cluster does not know.
- name: Refuse to make ignition files for a cluster that runs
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

- name: Look for the traces of a cluster that is switched off
  ansible.builtin.stat:
    path: "{{ __ocp_install_trace[1] }}"
    get_checksum: false
  delegate_to: "{{ __ocp_install_trace[0] }}"
  loop: "{{ __ocp_install_bastions | product(['/var/www/html/ignition/master.ign', '/var/lib/slipway/bootstrap-retired']) | list }}"
  loop_control:
    loop_var: __ocp_install_trace
  register: __ocp_install_traces

- name: Refuse to make ignition files for a cluster that is switched off
  vars:
    __ocp_install_left: "{{ __ocp_install_traces.results | selectattr('stat.exists') | map(attribute='__ocp_install_trace') | map('join', ':') | list }}"
  when: __ocp_install_left | length > 0
  ansible.builtin.fail:
    msg: >-
      A cluster has been served from here, but this host has no {{ __ocp_install.folder }}. Restore that folder from a
      backup. If that cluster's machines are gone, delete {{ __ocp_install_left | join(' and ') }}, and run ocp_bastion again.

# The result holds the pull secret. A failure does not, so the next task shows it.
- name: Work out the installer's input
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

- name: Refuse what the installer could not use
  when: __ocp_install_new is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_install_new.msg }}"
