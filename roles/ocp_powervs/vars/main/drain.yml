---
# Each address of a node of the cluster, and that node's name. By address, a machine cannot be taken for
# another of the same name.
__ocp_powervs_joined: >-
  {%- set joined = {} -%}
  {%- for node in ((__ocp_powervs_listing.stdout | from_json)['items'] if 'stdout' in __ocp_powervs_listing else []) -%}
  {%-   for it in node.status.addresses | default([]) -%}
  {%-     set _ = joined.update({it.address: node.metadata.name}) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {{ joined }}

__ocp_powervs_joined_masters: >-
  {{ ocp_powervs_cluster.nodes | selectattr('role', 'eq', 'master') | selectattr('ip', 'in', __ocp_powervs_joined) | list }}

__ocp_powervs_leaving: >-
  {{ __ocp_powervs_plan.addresses_to_drain | select('in', __ocp_powervs_joined) | map('extract', __ocp_powervs_joined) | unique | list }}

__ocp_powervs_drain_host: "{{ ocp_powervs_drain_host | default(ocp_powervs_cluster.bastions[0].name, true) }}"
