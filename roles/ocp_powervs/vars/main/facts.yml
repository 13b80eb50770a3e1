---
# The private and the public one, or none with a single bastion.
__ocp_powervs_made_vips: "{{ __ocp_powervs_shared.results | default([]) | map(attribute='network_interface') | list }}"

__ocp_powervs_service_ip: >-
  {{ (__ocp_powervs_made_vips[0] if __ocp_powervs_made_vips else __ocp_powervs_made_bastions.instances[0].networks[1]).ip_address }}

__ocp_powervs_facts: >-
  {%- set id, vips, bastions, nodes = __ocp_powervs_id, __ocp_powervs_made_vips, [], [] -%}
  {%- for it in __ocp_powervs_made_bastions.instances -%}
  {%-   set public, private = it.networks[:2] -%}
  {%-   set _ = bastions.append({
          'name': it.name, 'ip': private.ip_address, 'mac': private.mac_address,
          'public_ip': public.ip_address, 'external_ip': public.external_ip,
        }) -%}
  {%- endfor -%}
  {%- for it in __ocp_powervs_made_nodes.instances -%}
  {%-   set host, link = it.name[id | length + 1:], it.networks[0] -%}
  {%-   set _ = nodes.append({'name': host, 'role': host.split('-')[0], 'ip': link.ip_address, 'mac': link.mac_address}) -%}
  {%- endfor -%}
  {%- set external_ip = (vips[1] if vips else bastions[0]).external_ip or '(not yet known)' -%}
  {%- set domain = ocp_powervs_cluster_domain | trim | lower -%}
  {%- set nfs = __ocp_powervs_disks.volumes | selectattr('name', 'eq', __ocp_powervs_nfs_name) | list -%}
  {{ {
    'id': id,
    'domain': external_ip ~ '.' ~ domain if domain in ['nip.io', 'xip.io', 'sslip.io'] else domain,
    'cidr': __ocp_powervs_private.network.cidr,
    'gateway': __ocp_powervs_private.network.gateway,
    'mtu': __ocp_powervs_private.network.mtu,
    'public_cidr': __ocp_powervs_public.network.cidr,
    'external_ip': external_ip,
    'vip': vips[0].ip_address if vips else none,
    'public_vip': vips[1].ip_address if vips else none,
    'bastions': bastions,
    'nodes': nodes,
    'nfs_wwn': nfs[0].wwn if nfs else none,
    'dns_forwarders': __ocp_powervs_forwarders,
    'kernel_options': ['rd.multipath=default', 'root=/dev/disk/by-label/dm-mpath-root'],
    'public_key': __ocp_powervs_public_key,
  } }}
