---
# What the modules cannot see, since it stops their entries from being made.
__gke_multitenant_faults: >-
  {%- set faults = [] -%}
  {%- macro check(path, value, levels) -%}
  {%-   if value is mapping -%}
  {%-     for key, inner in value.items() if levels > 0 or key in ['net', 'overrides'] -%}
  {%-       set _ = check(path ~ '.' ~ key, inner, levels - 1) -%}
  {%-     endfor -%}
  {%-   elif value is not none -%}
  {%-     set _ = faults.append(path ~ ' must be a dictionary.') -%}
  {%-   endif -%}
  {%- endmacro -%}
  {%- set _ = check('gke_multitenant_cluster_defaults', gke_multitenant_cluster_defaults, 0) -%}
  {%- set _ = check('gke_multitenant_clusters', gke_multitenant_clusters, 1) -%}
  {%- set _ = check('gke_multitenant_nodepool_defaults', gke_multitenant_nodepool_defaults, 0) -%}
  {%- set _ = check('gke_multitenant_nodepools', gke_multitenant_nodepools, 2) -%}
  {%- for name in (gke_multitenant_nodepools or {}) if not faults and name not in gke_multitenant_clusters -%}
  {%-   set _ = faults.append('gke_multitenant_nodepools has pools for ' ~ name ~ ', which is not in gke_multitenant_clusters.') -%}
  {%- endfor -%}
  {%- if not (gke_multitenant_project | default('') or gke_multitenant_prefix | default('') and gke_multitenant_environment | default('')) -%}
  {%-   set _ = faults.append('Give gke_multitenant_prefix and gke_multitenant_environment, or else gke_multitenant_project.') -%}
  {%- endif -%}
  {{ faults }}
