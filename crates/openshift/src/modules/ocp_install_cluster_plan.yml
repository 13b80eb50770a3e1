- name: Show the changes that a newly installed cluster needs
  slipway.infra.ocp_install_cluster_plan:
    has_export: true
    has_had_storage: false
    ephemeral_registry: false
  register: needs
