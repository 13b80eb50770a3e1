---
__ocp_powervs_faults: >-
  {%- set faults = [] -%}
  {%- for part in __ocp_powervs_id_parts if part is not match('([a-z0-9]([a-z0-9-]{0,12}[a-z0-9])?)?$') -%}
  {%-   set _ = faults.append(part ~ " cannot be part of a cluster's id: use up to 14 letters, digits and inner hyphens.") -%}
  {%- endfor -%}
  {%- if not __ocp_powervs_id_parts | select | list -%}
  {%-   set _ = faults.append('Give ocp_powervs_cluster_id_prefix or ocp_powervs_cluster_id.') -%}
  {%- endif -%}
  {%- set counts = {'bastion': ['[12]', '1 or 2'], 'bootstrap': ['[01]', '0 or 1'], 'master': ['3', '3'], 'worker': ['[0-9]+', 'a whole number']} -%}
  {%- for role, size in __ocp_powervs_sizes.items() -%}
  {%-   if size['count'] | string | trim is not match(counts[role][0] ~ '$') -%}
  {%-     set _ = faults.append('The count of ocp_powervs_' ~ role ~ ' must be ' ~ counts[role][1] ~ '.') -%}
  {%-   endif -%}
  {%-   for key in size if key not in ['count', 'memory', 'processors'] -%}
  {%-     set _ = faults.append('ocp_powervs_' ~ role ~ ' takes count, memory and processors, and not ' ~ key ~ '.') -%}
  {%-   endfor -%}
  {%- endfor -%}
  {%- set needs_key = ocp_powervs_state == 'present' or not __ocp_powervs_id_parts[1] -%}
  {%- if needs_key and not ocp_powervs_public_key | default('') and __ocp_powervs_public_key_file is not file -%}
  {%-   set _ = faults.append('There is no ' ~ __ocp_powervs_public_key_file ~ '. Give ocp_powervs_public_key_file or ocp_powervs_public_key.') -%}
  {%- endif -%}
  {{ faults }}

# What would otherwise show only when half of the cluster has been built.
__ocp_powervs_obstacles: >-
  {%- set obstacles, workspace = [], __ocp_powervs_workspace -%}
  {%- set networks = workspace.networks | map(attribute='name') | list + workspace.networks | map(attribute='id') | list -%}
  {%- if ocp_powervs_network_name | trim not in networks -%}
  {%-   set _ = obstacles.append('The workspace has no network ' ~ ocp_powervs_network_name ~ '. Make it with powervs_network.') -%}
  {%- endif -%}
  {%- set images = workspace.images | map(attribute='name') | list + workspace.images | map(attribute='id') | list -%}
  {%- set new_images = __ocp_powervs_entries | dict2items | rejectattr('key', 'match', 'bastion') | map(attribute='value.image', default='') -%}
  {%- for image in new_images | select | unique if image | trim not in images -%}
  {%-   set _ = obstacles.append('The workspace has no image ' ~ image ~ '. Import RHCOS into it, or correct ocp_powervs_rhcos_image_name.') -%}
  {%- endfor -%}
  {%- set has_nfs = __ocp_powervs_nfs_name in __ocp_powervs_own.volumes | map(attribute='name') -%}
  {%- set has_two = __ocp_powervs_id ~ '-bastion-1' in __ocp_powervs_own.instances | map(attribute='name') -%}
  {%- if (has_nfs if __ocp_powervs_sizes.bastion['count'] | int == 2 else has_two) -%}
  {%-   set _ = obstacles.append('The count of ocp_powervs_bastion cannot change for ' ~ __ocp_powervs_id
          ~ ', whose nodes rely on the shared addresses or the NFS volume. Build another cluster.') -%}
  {%- endif -%}
  {{ obstacles }}
