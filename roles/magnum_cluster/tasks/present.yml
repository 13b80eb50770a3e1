---
- name: Provide the template
  when: __magnum_cluster_has_template | bool
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster_of_template }}"
  register: magnum_cluster_template_result

- name: Provide the cluster
  vars:
    __magnum_cluster_by_id: >-
      {{ {'cluster_template': magnum_cluster_template_result.cluster_template.id} if __magnum_cluster_has_template | bool else {} }}
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster_of_cluster | combine(__magnum_cluster_by_id) }}"
  register: magnum_cluster_result

# The cluster's own upgrade takes in its default groups, and no others.
- name: Provide the node groups
  vars:
    __magnum_cluster_image: >-
      {{ {'image': magnum_cluster_template_result.cluster_template.image_id}
         if __magnum_cluster_has_template | bool and not __magnum_cluster_group.key.startswith('default-') else {} }}
  slipway.infra.magnum_node_group:
    _role_options: >-
      {{ __magnum_cluster_shared
         | combine({'cluster': __magnum_cluster_settings.name, 'name': __magnum_cluster_group.key},
                   __magnum_cluster_image, __magnum_cluster_group.value or {}) }}
  loop: "{{ __magnum_cluster_settings.node_groups | dict2items }}"
  loop_control:
    loop_var: __magnum_cluster_group
    label: "{{ __magnum_cluster_group.key }}"

- name: Write the kubeconfig
  when: __magnum_cluster_has_kubeconfig | bool
  slipway.infra.magnum_kubeconfig:
    _role_options: "{{ __magnum_cluster_of_kubeconfig }}"
