- name: See what a cluster that has just been installed lacks
  slipway.infra.ocp_install_cluster_plan:
    has_export: true
    has_had_storage: false
    ephemeral_registry: false
  register: needs
