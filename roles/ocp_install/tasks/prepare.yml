---
# New files would have new certificate authorities, which that cluster does not know.
- name: Refuse to make them for a cluster that exists
  ansible.builtin.wait_for:
    host: "{{ __ocp_install_node.ip }}"
    port: 6443
    state: stopped
    connect_timeout: 2
    timeout: 3
    msg: >-
      An API server answers on {{ __ocp_install_node.name }}, but this host has no {{ __ocp_install_folder }}.
      Restore that folder from a backup, or delete the cluster's machines.
  loop: "{{ __ocp_install_cluster.nodes | rejectattr('role', 'eq', 'worker') | list }}"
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

- name: Refuse to make them for that either
  vars:
    __ocp_install_left: "{{ __ocp_install_traces.results | selectattr('stat.exists') | map(attribute='__ocp_install_trace') | map('join', ':') | list }}"
  when: __ocp_install_left | length > 0
  ansible.builtin.fail:
    msg: >-
      A cluster has been served from here, but this host has no {{ __ocp_install_folder }}. Restore that folder from a
      backup. If that cluster's machines are gone, delete {{ __ocp_install_left | join(' and ') }}, and run ocp_bastion again.

- name: Refuse what the installer could not use
  when: __ocp_install_lacks | length > 0
  ansible.builtin.fail:
    msg: "{{ __ocp_install_lacks | join(' ') }}"

# The modules are first needed when the nodes have booted. This one only refuses its argument.
- name: See that the collection has a binary for this host
  slipway.infra.openshift_version:
    version: none
  register: __ocp_install_trial
  failed_when: "'has no binary' in __ocp_install_trial.msg"

- name: Start from an empty draft, whatever an interrupted run has left
  ansible.builtin.file:
    path: "{{ __ocp_install_draft }}"
    state: "{{ __ocp_install_draft_state }}"
    mode: "0700"
  loop: [absent, directory]
  loop_control:
    loop_var: __ocp_install_draft_state

- name: Mirror the release
  when: __ocp_install_offer.registry is not none
  ansible.builtin.include_tasks: mirror.yml

- name: Fetch the installer
  ansible.builtin.script:
    cmd: fetch.sh {{ ocp_install_openshift_install_tarball | quote }} openshift-install {{ __ocp_install_draft | quote }}
    creates: "{{ __ocp_install_draft }}/openshift-install"

- name: Write install-config.yaml, and a copy that the installer does not consume
  ansible.builtin.template:
    src: install-config.yaml.j2
    dest: "{{ __ocp_install_draft }}/{{ __ocp_install_config_name }}"
    mode: "0600"
  diff: false
  loop: [install-config.yaml, install-config.yaml.used]
  loop_control:
    loop_var: __ocp_install_config_name

- name: Make the manifests
  ansible.builtin.command:
    argv: "{{ [__ocp_install_draft ~ '/openshift-install', 'create', 'manifests', '--dir', __ocp_install_draft] + __ocp_install_flags }}"
  environment: "{{ __ocp_install_override }}"
  changed_when: true

# The routers need two nodes.
- name: Keep pods off the masters, if there are workers enough
  when: __ocp_install_cluster.nodes | selectattr('role', 'eq', 'worker') | list | length >= 2
  ansible.builtin.replace:
    path: "{{ __ocp_install_draft }}/manifests/cluster-scheduler-02-config.yml"
    regexp: "mastersSchedulable: true"
    replace: "mastersSchedulable: false"

- name: Add the machine configs for time and for the kernel
  when: __ocp_install_offer.time_servers | length > 0 or __ocp_install_kernel_options | length > 0
  ansible.builtin.template:
    src: machine-config.yaml.j2
    dest: "{{ __ocp_install_draft }}/openshift/99-{{ __ocp_install_pool }}-slipway.yaml"
    mode: "0600"
  loop: [master, worker]
  loop_control:
    loop_var: __ocp_install_pool

- name: Make the ignition files
  ansible.builtin.command:
    argv: "{{ [__ocp_install_draft ~ '/openshift-install', 'create', 'ignition-configs', '--dir', __ocp_install_draft] + __ocp_install_flags }}"
  environment: "{{ __ocp_install_override }}"
  changed_when: true

# No node has seen anything of the draft, and from here on the folder is never made again.
- name: Make the draft the cluster's folder
  ansible.builtin.command:
    argv: [mv, --no-target-directory, "{{ __ocp_install_draft }}", "{{ __ocp_install_folder }}"]
  changed_when: true
