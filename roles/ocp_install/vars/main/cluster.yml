---
__ocp_install_cluster: "{{ ocp_install_cluster | default(ocp_powervs_cluster) | default({}, true) }}"
__ocp_install_id: "{{ __ocp_install_cluster.id | string | trim | lower }}"
__ocp_install_zone: "{{ __ocp_install_id }}.{{ __ocp_install_cluster.domain | trim | lower }}"
__ocp_install_bastions: "{{ ocp_install_bastions | default(groups.ocp_bastions) | default([inventory_hostname], true) }}"
__ocp_install_no_proxy: [".{{ __ocp_install_zone }}", "{{ __ocp_install_cluster.cidr | trim }}"]
__ocp_install_kernel_options: "{{ (__ocp_install_cluster.kernel_options | default([]) + ocp_install_rhcos_kernel_options) | unique }}"

__ocp_install_members: >-
  {%- set members = [] -%}
  {%- for node in __ocp_install_cluster.nodes if node.role != 'bootstrap' -%}
  {%-   set _ = members.append({'name': node.name | trim | lower, 'addresses': [node.ip]}) -%}
  {%- endfor -%}
  {{ members }}

# On a host that ocp_bastion has not set up, nothing is on offer.
__ocp_install_offer: >-
  {{ __ocp_install_offer_file.content | b64decode | from_json if 'content' in __ocp_install_offer_file
     else {'is_first': true, 'proxy': '', 'time_servers': [], 'nfs': none, 'registry': none, 'direct_link': none} }}
__ocp_install_mirror: "{{ __ocp_install_offer.registry }}/ocp4/openshift4"

__ocp_install_secret_file: "{{ ocp_install_pull_secret_file | expanduser | realpath }}"
# As YAML, since Ansible may have turned the JSON's quotes into Python's.
__ocp_install_secret: >-
  {%- set given = ocp_install_pull_secret | default('', true) or lookup('ansible.builtin.file', __ocp_install_secret_file) -%}
  {{ given if given is mapping else given | regex_replace('^[^{]+', '') | from_yaml }}
__ocp_install_auths: >-
  {{ __ocp_install_secret | combine({'auths': {__ocp_install_offer.registry: {
       'auth': ('mirror:' ~ __ocp_install_registry_files.results[0].content | b64decode | trim) | b64encode,
     }}} if __ocp_install_offer.registry else {}, recursive=true) }}
