---
__ocp_bastion_given: "{{ ocp_bastion_cluster | default(ocp_powervs_cluster) | default({}, true) }}"

# With every key, and every value in lower case.
__ocp_bastion_tidied: >-
  {%- set given, tidied = __ocp_bastion_given, {'bastions': [], 'nodes': []} -%}
  {%- for key in ['id', 'domain', 'cidr', 'gateway', 'vip', 'public_vip', 'nfs_wwn', 'mtu'] -%}
  {%-   set _ = tidied.update({key: given.get(key) | default('', true) | string | trim | lower}) -%}
  {%- endfor -%}
  {%- for kind, keys in [('bastions', ['name', 'ip', 'public_ip']), ('nodes', ['name', 'role', 'ip', 'mac'])] -%}
  {%-   for host in given.get(kind) or [] -%}
  {%-     set values = [] -%}
  {%-     for key in keys -%}
  {%-       set _ = values.append(host[key] | default('', true) | string | trim | lower) -%}
  {%-     endfor -%}
  {%-     set _ = tidied[kind].append(dict(keys | zip(values))) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {%- set forwarders = ocp_bastion_dns_forwarders | default(given.get('dns_forwarders'), true) | default([], true) -%}
  {%- set interfaces = {} -%}
  {%- for link in __ocp_bastion_links.stdout | from_json -%}
  {%-   for it in link.addr_info | default([]) -%}
  {%-     set _ = interfaces.update({it.local: link.ifname}) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {{ tidied | combine({
    'zone': tidied.id ~ '.' ~ tidied.domain,
    'service_ip': tidied.vip or tidied.bastions | map(attribute='ip') | first | default(''),
    'forwarders': [forwarders] | flatten | join(' ') | regex_findall('[^;,\s]+'),
    'interfaces': interfaces,
  }) }}

# A host knows which bastion it is by its address.
__ocp_bastion_self: "{{ __ocp_bastion.bastions | selectattr('ip', 'in', __ocp_bastion.interfaces) | first }}"
__ocp_bastion_private_ips: "{{ [__ocp_bastion_self.ip, __ocp_bastion.vip] | select | list }}"
__ocp_bastion_is_first: "{{ __ocp_bastion_self == __ocp_bastion.bastions[0] }}"
__ocp_bastion_has_nfs: "{{ __ocp_bastion_is_first | bool and __ocp_bastion.nfs_wwn | length > 0 }}"
__ocp_bastion_has_registry: "{{ __ocp_bastion_is_first | bool and ocp_bastion_enable_local_registry | bool }}"

__ocp_bastion_proxy: >-
  {{ {'server': '', 'port': 3128, 'user': '', 'password': ''}
     | combine((ocp_bastion_proxy or {}) | dict2items | selectattr('value') | items2dict) }}
__ocp_bastion_proxy_login: >-
  {{ [__ocp_bastion_proxy.user, __ocp_bastion_proxy.password] | map('string') | map('urlencode') | join(':') | replace('/', '%2F')
     if __ocp_bastion_proxy.user else '' }}
__ocp_bastion_proxy_url: >-
  {{ 'http://' ~ (__ocp_bastion_proxy_login ~ '@' if __ocp_bastion_proxy_login else '')
     ~ __ocp_bastion_proxy.server ~ ':' ~ __ocp_bastion_proxy.port if __ocp_bastion_proxy.server else '' }}
