---
__ocp_powervs_sizes:
  bastion: "{{ __ocp_powervs_stock_bastion | combine(ocp_powervs_bastion or {}) }}"
  bootstrap: "{{ __ocp_powervs_stock_bootstrap | combine(ocp_powervs_bootstrap or {}) }}"
  master: "{{ __ocp_powervs_stock_master | combine(ocp_powervs_master or {}) }}"
  worker: "{{ __ocp_powervs_stock_worker | combine(ocp_powervs_worker or {}) }}"

__ocp_powervs_private_key: "{{ ocp_powervs_private_key_file | expanduser | realpath }}"
__ocp_powervs_public_key_file: "{{ ocp_powervs_public_key_file | expanduser | realpath }}"
__ocp_powervs_public_key: >-
  {{ (ocp_powervs_public_key | default('', true) or lookup('ansible.builtin.file', __ocp_powervs_public_key_file))
     | regex_replace('^\ufeff', '') | trim }}

__ocp_powervs_forwarders: >-
  {{ [ocp_powervs_dns_forwarders] | flatten | join(' ') | regex_findall('[^;,\s]+') }}

# Every machine that is wanted, with its data volume if it has one.
__ocp_powervs_roster: >-
  {%- set roster, id = [], __ocp_powervs_id -%}
  {%- set has_nfs = ocp_powervs_storage_type | string | trim | lower == 'nfs' and __ocp_powervs_sizes.bastion['count'] | int == 1 -%}
  {%- set disks = {
        'bastion': ocp_powervs_volume_size if has_nfs else '',
        'master': ocp_powervs_master_volume_size | default(''),
        'worker': ocp_powervs_worker_volume_size | default(''),
      } -%}
  {%- for role, size in __ocp_powervs_sizes.items() -%}
  {%-   for number in range(size['count'] | int) -%}
  {%-     set host = role if role == 'bootstrap' else role ~ '-' ~ number -%}
  {%-     set volume = {'name': id ~ '-' ~ ('nfs' if role == 'bastion' else host) ~ '-volume', 'size': disks.get(role)} -%}
  {%-     set _ = roster.append({'role': role, 'host': host, 'name': id ~ '-' ~ host, 'volumes': [volume] if volume.size else []}) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {{ roster }}

__ocp_powervs_volumes: "{{ __ocp_powervs_roster | map(attribute='volumes') | flatten }}"

__ocp_powervs_surplus: >-
  {{ __ocp_powervs_own.instances | map(attribute='name') | select('search', '-(bootstrap|worker-[0-9]+)$')
     | reject('in', __ocp_powervs_roster | map(attribute='name') | list) | list }}

# Entries for powervs_instance. One that exists gets no image, so that a new worker can have a newer one.
__ocp_powervs_entries: >-
  {%- set entries = {} -%}
  {%- set existing = __ocp_powervs_workspace.instances | rejectattr('status', 'eq', 'DELETING') | map(attribute='name') | list -%}
  {%- set sizes, key, public = __ocp_powervs_sizes, __ocp_powervs_key_name, __ocp_powervs_public_name -%}
  {%- for machine in __ocp_powervs_roster -%}
  {%-   set is_bastion = machine.role == 'bastion' -%}
  {%-   set _ = entries.update({machine.host: {
          'name': machine.name,
          'memory': sizes[machine.role].memory,
          'processors': sizes[machine.role].processors,
          'processor_type': ocp_powervs_processor_type,
          'networks': ([public] if is_bastion else []) + [ocp_powervs_network_name],
          'volumes': machine.volumes | map(attribute='name') | list,
          'health': ocp_powervs_bastion_health_status if is_bastion else 'WARNING',
        } | combine({} if machine.name in existing else {
          'image': ocp_powervs_rhel_image_name if is_bastion else ocp_powervs_rhcos_image_name,
          'system_type': ocp_powervs_system_type,
          'ssh_key': key,
          'storage_pool_affinity': false,
        })}) -%}
  {%- endfor -%}
  {{ entries }}

__ocp_powervs_bastions: >-
  {{ __ocp_powervs_entries | dict2items | selectattr('key', 'match', 'bastion') | map(attribute='value') | list }}

# A node boots a stub that fetches the rest from the bastion. It has no time-out, since RHCOS would not
# reboot after one.
__ocp_powervs_nodes: >-
  {%- set nodes, server = [], __ocp_powervs_service_ip -%}
  {%- for host, entry in __ocp_powervs_entries.items() if not host.startswith('bastion') -%}
  {%-   set stop = {'power_state': 'stopped', 'force_stop': true} if ocp_powervs_stop_new_nodes | bool and 'image' in entry else {} -%}
  {%-   set _ = nodes.append(entry | combine({'power_state': 'running'} if ocp_powervs_start_nodes | bool else stop, {'user_data': {
          'ignition': {
            'version': '3.1.0',
            'config': {'merge': [{'source': 'http://' ~ server ~ ':8080/ignition/' ~ host.split('-')[0] ~ '.ign'}]},
          },
          'storage': {
            'files': [{'path': '/etc/hostname', 'mode': 420, 'overwrite': true, 'contents': {'source': 'data:,' ~ host ~ '%0A'}}],
          },
        }})) -%}
  {%- endfor -%}
  {{ nodes }}
