---
# These come first, since a cluster that a group has stalled or failed takes nothing else.
- name: Remove absent node groups, and correct failed ones
  slipway.infra.magnum_node_group:
    _role_options: "{{ __magnum_cluster.node_groups[__magnum_cluster_group] }}"
    corrections_only: true
  loop: "{{ __magnum_cluster.node_groups | list }}"
  loop_control:
    loop_var: __magnum_cluster_group
  register: __magnum_cluster_corrections

- name: Work out what the template would become
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster.template }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __magnum_cluster_preview

- name: Refuse a template that the cluster cannot take
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster.cluster | combine({'returned_template': __magnum_cluster_preview.cluster_template}) }}"
  check_mode: true
  diff: false
  changed_when: false

- name: Provide the template
  when: __magnum_cluster.template is not none
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster.template }}"
  register: magnum_cluster_template_result

- name: Provide the cluster
  vars:
    __magnum_cluster_own_template: >-
      {{ {'returned_template': magnum_cluster_template_result.cluster_template} if __magnum_cluster.template is not none else {} }}
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster.cluster | combine(__magnum_cluster_own_template) }}"
  register: magnum_cluster_result

# Check mode has only predicted a correction, and would predict it a second time.
- name: Provide the node groups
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
