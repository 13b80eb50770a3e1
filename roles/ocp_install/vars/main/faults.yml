---
__ocp_install_faults: >-
  {%- set cluster, faults = __ocp_install_cluster, [] -%}
  {%- for key in ['id', 'domain', 'cidr', 'nodes'] if not cluster.get(key) -%}
  {%-   set _ = faults.append('The cluster has no ' ~ key ~ '.') -%}
  {%- endfor -%}
  {%- if not faults and __ocp_install_id is not match('[a-z0-9][a-z0-9-]*$') -%}
  {%-   set _ = faults.append("The cluster's id may have only letters, digits and hyphens.") -%}
  {%- endif -%}
  {%- for node in cluster.get('nodes') or [] if node.role | default('') not in ['bootstrap', 'master', 'worker'] -%}
  {%-   set _ = faults.append('The role of ' ~ node.name | default('a node') ~ ' must be bootstrap, master or worker, in lower case.') -%}
  {%- endfor -%}
  {%- if ansible_play_hosts | length > 1 -%}
  {%-   set _ = faults.append('Run ocp_install on one host, such as ocp_bastions[0]. Each would make another cluster.') -%}
  {%- endif -%}
  {{ faults if cluster else ['Give ocp_install_cluster, or run ocp_powervs first.'] }}

# What only a new cluster needs.
__ocp_install_lacks: >-
  {%- set lacks = [] -%}
  {%- if not ocp_install_pull_secret | default('') and __ocp_install_secret_file is not file -%}
  {%-   set _ = lacks.append('There is no ' ~ __ocp_install_secret_file ~ '. Give ocp_install_pull_secret_file or ocp_install_pull_secret.') -%}
  {%- elif __ocp_install_secret is not mapping or 'auths' not in __ocp_install_secret -%}
  {%-   set _ = lacks.append('The pull secret has no auths. Download it again from Red Hat.') -%}
  {%- endif -%}
  {%- if not __ocp_install_cluster.nodes | selectattr('role', 'eq', 'bootstrap') | list -%}
  {%-   set _ = lacks.append('A new cluster needs a bootstrap node.') -%}
  {%- endif -%}
  {%- if not __ocp_install_offer.is_first -%}
  {%-   set _ = lacks.append("Run ocp_install on the first of the cluster's bastions, which has any export and mirror. Put it first in ocp_bastions.") -%}
  {%- endif -%}
  {%- if __ocp_install_offer.registry and not ocp_install_ocp_release_tag | default('') -%}
  {%-   set _ = lacks.append('The bastion has a mirror registry: give ocp_install_ocp_release_tag.') -%}
  {%- endif -%}
  {{ lacks }}
