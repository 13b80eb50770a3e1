---
# This comes first: while a group keeps the cluster stuck or failed, Magnum accepts no other change.
- name: Remove absent node groups, and correct failed ones
  slipway.infra.magnum_node_group:
    _role_options: "{{ __magnum_cluster.node_groups[__magnum_cluster_group] }}"
    corrections_only: true
  loop: "{{ __magnum_cluster.node_groups | list }}"
  loop_control:
    loop_var: __magnum_cluster_group
  register: __magnum_cluster_corrections

- name: Preview the template in check mode
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster.template }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __magnum_cluster_preview

- name: Check that the cluster can use the previewed template
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster.cluster | combine({'returned_template': __magnum_cluster_preview.cluster_template}) }}"
  check_mode: true
  diff: false
  changed_when: false

- name: Create or update the template
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster.template }}"
  register: magnum_cluster_template_result

- name: Create or update the cluster
  vars:
    __magnum_cluster_own_template: >-
      {{ {'returned_template': magnum_cluster_template_result.cluster_template} if __magnum_cluster.template is not none else {} }}
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster.cluster | combine(__magnum_cluster_own_template) }}"
  register: magnum_cluster_result

# In check mode, skip a group that the first task would correct, or its change would be reported twice.
- name: Create or update the node groups
  when: not (ansible_check_mode and __magnum_cluster_corrections.results[__magnum_cluster_index] is changed)
  slipway.infra.magnum_node_group:
    _role_options: "{{ __magnum_cluster.node_groups[__magnum_cluster_group] }}"
    upgrade: "{{ __magnum_cluster.template is not none }}"
  loop: "{{ __magnum_cluster.node_groups | list }}"
  loop_control:
    loop_var: __magnum_cluster_group
    index_var: __magnum_cluster_index

- name: Write the kubeconfig
  when: __magnum_cluster.kubeconfig is not none
  slipway.infra.magnum_kubeconfig:
    _role_options: "{{ __magnum_cluster.kubeconfig }}"
