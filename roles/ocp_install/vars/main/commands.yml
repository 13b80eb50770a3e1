---
__ocp_install_bastions: "{{ ocp_install_bastions | default(groups.ocp_bastions) | default([inventory_hostname], true) }}"
__ocp_install_mirror: "{{ __ocp_install.offer.registry }}/ocp4/openshift4"

__ocp_install_flags: ["--log-level={{ ocp_install_installer_log_level | trim | lower }}"]
__ocp_install_override: >-
  {{ {'OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE': ocp_install_release_image_override} if ocp_install_release_image_override | default('') else {} }}
__ocp_install_oc: [/usr/local/bin/oc, "--kubeconfig={{ __ocp_install.kubeconfig }}", --request-timeout=60s]
__ocp_install_patch: "{{ __ocp_install_oc + ['patch', '--type=merge', '--dry-run=' ~ ('client' if ansible_check_mode else 'none')] }}"

__ocp_install_registry_config: configs.imageregistry.operator.openshift.io/cluster
__ocp_install_registry_spec: "{{ (__ocp_install_registry.stdout | from_json).spec }}"
__ocp_install_registry_storage: "{{ __ocp_install_registry_spec.storage | default({}) | reject('eq', 'managementState') | list }}"
