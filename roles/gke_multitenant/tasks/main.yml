---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __gke_multitenant_given_values | string is string
    quiet: true

- name: Refuse variables that do not describe a fleet
  when: __gke_multitenant_faults | length > 0
  ansible.builtin.fail:
    msg: "{{ __gke_multitenant_faults | join(' ') }}"

- name: Provide the project
  when: gke_multitenant_state == 'present'
  slipway.infra.gcp_project:
    _role_options: "{{ __gke_multitenant_options }}"
    name: "{{ __gke_multitenant_project }}"
    folder_id: "{{ gke_multitenant_folder_id | default(omit) }}"
    billing_account_id: "{{ gke_multitenant_billing_account_id | default(omit) }}"
    labels: "{{ gke_multitenant_labels }}"
    services: "{{ __gke_multitenant_services }}"
    vpc_host_project: "{{ gke_multitenant_vpc_host_project | default(omit) }}"
  register: gke_multitenant_project_result

- name: Bring the clusters to their state, side by side
  slipway.infra.gke_cluster:
    _role_options: "{{ __gke_multitenant_options }}"
    clusters: "{{ __gke_multitenant_fleet.clusters }}"
  register: gke_multitenant_result

- name: Bring the node pools to their state
  when: __gke_multitenant_fleet.pools | length > 0
  slipway.infra.gke_node_pool:
    _role_options: "{{ __gke_multitenant_options }}"
    node_pools: "{{ __gke_multitenant_fleet.pools }}"
  register: gke_multitenant_nodepools_result
