---
# It is on the controller, and is read only for a new cluster.
__ocp_install_secret_file: "{{ ocp_install_pull_secret_file | expanduser | realpath }}"
# As YAML, since Ansible may have turned the JSON's quotes into Python's.
__ocp_install_secret: >-
  {%- set given = ocp_install_pull_secret | default('', true) or lookup('ansible.builtin.file', __ocp_install_secret_file) -%}
  {{ given if given is mapping else given | regex_replace('^[^{]+', '') | from_yaml }}
__ocp_install_secret_fault: >-
  {{ 'There is no ' ~ __ocp_install_secret_file ~ '. Give ocp_install_pull_secret_file or ocp_install_pull_secret.'
     if not ocp_install_pull_secret | default('') and __ocp_install_secret_file is not file
     else 'The pull secret has no auths. Download it again from Red Hat.'
     if __ocp_install_secret is not mapping or 'auths' not in __ocp_install_secret else '' }}
__ocp_install_auths: >-
  {{ __ocp_install_secret | combine({'auths': {__ocp_install.offer.registry: {
       'auth': ('mirror:' ~ __ocp_install_registry_files.results[0].content | b64decode | trim) | b64encode,
     }}} if __ocp_install.offer.registry else {}, recursive=true) }}
