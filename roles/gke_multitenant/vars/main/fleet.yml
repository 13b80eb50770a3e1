---
__gke_multitenant_project: >-
  {{ gke_multitenant_project | default('', true)
     or [gke_multitenant_prefix, gke_multitenant_environment, 'gke-clusters-0'] | map('trim') | join('-') }}

# What lies under the cluster defaults.
__gke_multitenant_groundwork:
  project: "{{ __gke_multitenant_project }}"
  network_project: "{{ gke_multitenant_vpc_host_project | default(none) }}"
  dns_domain: "{{ gke_multitenant_dns_domain | default(none) }}"
  deletion_protection: "{{ gke_multitenant_deletion_protection }}"
  private_nodes: true
  private_endpoint: true
  dataplane_v2: true
  workload_identity: true

# Resolved before the merge, or an alias in the defaults would beat an entry's own value.
__gke_multitenant_aliases:
  project_id: project
  vpc: network
  subnet: subnetwork
  pods: pods_range
  services: services_range
  min_master_version: version
  machine_type: node_type

# The entries for the two modules. `lay` fills one outer dictionary, since ansible-core 2.19 and later
# hand a macro a copy of its arguments.
__gke_multitenant_fleet: >-
  {%- set fleet, entry = {'clusters': [], 'pools': []}, {} -%}
  {%- macro lay(layers) -%}
  {%-   for layer in layers if layer -%}
  {%-     for key, value in layer.items() if value is not none and value != omit and key not in ['net', 'overrides'] -%}
  {%-       set _ = entry.update({__gke_multitenant_aliases.get(key, key): value}) -%}
  {%-     endfor -%}
  {%-     set _ = lay([layer.get('net'), layer.get('overrides')]) -%}
  {%-   endfor -%}
  {%- endmacro -%}
  {%- for name, own in gke_multitenant_clusters.items() -%}
  {%-   set _ = entry.clear() -%}
  {%-   set _ = lay([__gke_multitenant_groundwork, __gke_multitenant_stock_cluster_defaults, gke_multitenant_cluster_defaults, own]) -%}
  {%-   set cluster = entry | combine(
          {'name': name},
          {'state': 'absent'} if gke_multitenant_state == 'absent' else {},
          {'dns_domain': name ~ '.' ~ entry.dns_domain | trim} if entry.get('dns_domain') else {},
        ) -%}
  {%-   set _ = fleet.clusters.append(cluster) -%}
  {%-   set place = {'project': cluster.project, 'location': cluster.get('location'), 'cluster': name} -%}
  {%-   set stays = cluster.get('state') | string | trim | lower != 'absent' -%}
  {%-   for name, own in ((gke_multitenant_nodepools or {}).get(name) or {}).items() if stays -%}
  {%-     set _ = entry.clear() -%}
  {%-     set _ = lay([__gke_multitenant_stock_nodepool_defaults, gke_multitenant_nodepool_defaults, own]) -%}
  {%-     set _ = fleet.pools.append(entry | combine(place, {'name': name})) -%}
  {%-   endfor -%}
  {%- endfor -%}
  {{ fleet }}

__gke_multitenant_services: >-
  {%- set clusters = __gke_multitenant_fleet.clusters -%}
  {%- set verified = clusters | map(attribute='enable_binary_authorization', default=false) | map('bool') -%}
  {{ ['compute', 'container']
     + (['dns'] if clusters | map(attribute='dns_domain', default='') | select | list else [])
     + (['binaryauthorization'] if verified | select | list else []) }}
