---
# Whatever goes into a config file has one of these forms, so that it can only be a value there.
__ocp_bastion_forms:
  name: '[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?'
  host name: '[A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?'
  IPv4 address: '((25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])[.]){3}(25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])'
  address range: '[0-9]+([.][0-9]+){3}/([89]|[12][0-9]|30)'
  MAC address, in quotes and with colons: '[0-9a-f]{2}(:[0-9a-f]{2}){5}'
  role: bootstrap|master|worker
  WWN: '[0-9a-f]{16,32}'
  number: '[0-9]+'
  path: '(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+'
  list of options: '[a-z0-9 .-]*'
  image: '[A-Za-z0-9][A-Za-z0-9/:@._-]*'

__ocp_bastion_faults: >-
  {%- set cluster, faults, forms = __ocp_bastion, [], __ocp_bastion_forms -%}
  {%- macro check(what, value, form, is_optional=false) -%}
  {%-   if (value or not is_optional) and value | string is not match('(' ~ forms[form] ~ ')\\Z') -%}
  {%-     set _ = faults.append(what ~ ' is ' ~ (value | to_json if value else 'missing') ~ ', which is no ' ~ form ~ '.') -%}
  {%-   endif -%}
  {%- endmacro -%}
  {%- for key, form in {'id': 'name', 'domain': 'host name', 'cidr': 'address range', 'gateway': 'IPv4 address'}.items() -%}
  {%-   set _ = check("The cluster's " ~ key, cluster[key], form) -%}
  {%- endfor -%}
  {%- for key, form in {'vip': 'IPv4 address', 'public_vip': 'IPv4 address', 'nfs_wwn': 'WWN', 'mtu': 'number'}.items() -%}
  {%-   set _ = check("The cluster's " ~ key, cluster[key], form, key != 'vip' or cluster.bastions | length < 2) -%}
  {%- endfor -%}
  {%- set hosts = cluster.bastions + cluster.nodes -%}
  {%- set kinds = {'name': 'name', 'role': 'role', 'mac': 'MAC address, in quotes and with colons'} -%}
  {%- for host in hosts -%}
  {%-   for key, value in host.items() -%}
  {%-     set is_optional = key == 'public_ip' and not cluster.public_vip -%}
  {%-     set _ = check('The ' ~ key ~ ' of ' ~ (host.name or 'a host'), value, kinds.get(key, 'IPv4 address'), is_optional) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {%- for key in ['name', 'ip', 'mac'] -%}
  {%-   set values = hosts | map(attribute=key, default='') | select | list -%}
  {%-   for value in values | unique if values.count(value) > 1 -%}
  {%-     set _ = faults.append('Several hosts have the ' ~ key ~ ' ' ~ value ~ '.') -%}
  {%-   endfor -%}
  {%- endfor -%}
  {%- for address in cluster.forwarders -%}
  {%-   set _ = check('A DNS forwarder', address, 'IPv4 address') -%}
  {%- endfor -%}
  {%- for it in ocp_bastion_chrony_config_servers -%}
  {%-   set _ = check('A time server', it.get('server'), 'host name') ~ check("A time server's options", it.get('options'), 'list of options', true) -%}
  {%- endfor -%}
  {%- set _ = check("The proxy's server", __ocp_bastion_proxy.server, 'host name', true) ~ check("The proxy's port", __ocp_bastion_proxy.port, 'number') -%}
  {%- set _ = check('ocp_bastion_nfs_path', ocp_bastion_nfs_path, 'path') -%}
  {%- set _ = check('ocp_bastion_local_registry_image', ocp_bastion_local_registry_image, 'image') -%}
  {%- set _ = check('ocp_bastion_ibm_cloud_dl_endpoint_net_cidr', ocp_bastion_ibm_cloud_dl_endpoint_net_cidr | default(''), 'address range', true) -%}
  {%- if not faults and not cluster.bastions | selectattr('ip', 'in', cluster.interfaces) | list -%}
  {%-   set _ = faults.append("This host has the ip of none of the cluster's bastions.") -%}
  {%- endif -%}
  {%- if ansible_facts.os_family not in __ocp_bastion_systems -%}
  {%-   set _ = faults.append('This host is of neither the RedHat nor the Debian family.') -%}
  {%- endif -%}
  {{ faults if __ocp_bastion_given else ['Give ocp_bastion_cluster, or run ocp_powervs first.'] }}
