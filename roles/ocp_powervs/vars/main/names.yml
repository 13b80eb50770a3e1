---
# These names are how later runs, and later releases, find a cluster.
__ocp_powervs_id_parts:
  - "{{ ocp_powervs_cluster_id_prefix | default('', true) | trim | lower }}"
  - "{{ ocp_powervs_cluster_id | default('', true) | trim | lower }}"

# A digest needs nothing stored in order to be the same on the next run.
__ocp_powervs_id: >-
  {%- set prefix, own = __ocp_powervs_id_parts -%}
  {%- set digest = (__ocp_powervs_workspace.workspace | replace('-', '') ~ '/' ~ prefix) | hash('sha256') -%}
  {{ [prefix, own or digest[:4]] | select | join('-') }}

__ocp_powervs_key_name: "{{ __ocp_powervs_id }}-keypair"
__ocp_powervs_public_name: "{{ __ocp_powervs_id }}-pub-net"
__ocp_powervs_nfs_name: "{{ __ocp_powervs_id }}-nfs-volume"
__ocp_powervs_vips:
  - name: "{{ __ocp_powervs_id }}-bastion-vip"
    network: "{{ ocp_powervs_network_name }}"
  - name: "{{ __ocp_powervs_id }}-bastion-public-vip"
    network: "{{ __ocp_powervs_public_name }}"

# By the whole name, so that another cluster's id may start with this one's.
__ocp_powervs_own: >-
  {%- set own = {'instances': [], 'volumes': []} -%}
  {%- for kind, tail in [
        ('instances', '(bootstrap|(bastion|master|worker)-[0-9]+)'),
        ('volumes', '(nfs|(master|worker)-[0-9]+)-volume'),
      ] -%}
  {%-   for name in __ocp_powervs_workspace[kind] | map(attribute='name') | select('match', __ocp_powervs_id ~ '-' ~ tail ~ '$') | unique -%}
  {%-     set _ = own[kind].append({'name': name}) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {{ own }}
