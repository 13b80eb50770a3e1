---
# The role's variables without their prefix, under those of the site.
__magnum_cluster_settings: >-
  {{ __magnum_cluster_options | dict2items | rejectattr('value', 'eq', omit) | items2dict
     | combine(magnum_cluster_sites.get(magnum_cluster_site | default('')) or {}, recursive=true) }}

# What every module takes.
__magnum_cluster_shared: >-
  {{ __magnum_cluster_settings | dict2items
     | selectattr('key', 'in', __magnum_cluster_connection_keys + ['wait', 'wait_timeout', 'state']) | items2dict }}

__magnum_cluster_of_cluster: >-
  {{ __magnum_cluster_settings | dict2items | rejectattr('key', 'in', ['template', 'node_groups', 'kubeconfig']) | items2dict }}

__magnum_cluster_of_template: >-
  {{ __magnum_cluster_shared | combine({'name': __magnum_cluster_settings.name, 'replace': true}, __magnum_cluster_settings.template) }}

__magnum_cluster_of_groups: "{{ __magnum_cluster_shared | combine({'cluster': __magnum_cluster_settings.name}) }}"

__magnum_cluster_of_kubeconfig: >-
  {{ __magnum_cluster_shared | combine({'cluster': __magnum_cluster_settings.name, 'path': __magnum_cluster_settings.kubeconfig}) }}

__magnum_cluster_has_template: "{{ __magnum_cluster_settings.template | length > 0 }}"
__magnum_cluster_has_kubeconfig: "{{ __magnum_cluster_settings.kubeconfig | default('', true) | length > 0 }}"
