---
- name: Compute each task's options
  slipway.infra.gke_multitenant_plan:
    _role: gke_multitenant
    _role_options: "{{ __gke_multitenant_plan_options }}"
  register: __gke_multitenant_plan

- name: Create or update the project
  when: gke_multitenant_state == 'present'
  slipway.infra.gcp_project:
    _role_options: "{{ __gke_multitenant_options | combine(__gke_multitenant_plan.project) }}"
  register: gke_multitenant_project_result

- name: Create, update or delete the clusters in parallel
  slipway.infra.gke_cluster:
    _role_options: "{{ __gke_multitenant_options }}"
    clusters: "{{ __gke_multitenant_plan.clusters }}"
  register: gke_multitenant_result

- name: Create, update or delete the node pools
  when: __gke_multitenant_plan.node_pools | length > 0
  slipway.infra.gke_node_pool:
    _role_options: "{{ __gke_multitenant_options }}"
    node_pools: "{{ __gke_multitenant_plan.node_pools }}"
  register: gke_multitenant_nodepools_result
