---
__ocp_install_bastions: "{{ ocp_install_bastions | default(groups.ocp_bastions) | default([inventory_hostname], true) }}"

__ocp_install_flags: ["--log-level={{ ocp_install_installer_log_level | trim | lower }}"]
__ocp_install_override: >-
  {{ {'OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE': ocp_install_release_image_override} if ocp_install_release_image_override | default('') else {} }}

# This path is on the controller.
__ocp_install_secret_file: "{{ ocp_install_pull_secret_file | expanduser | realpath }}"
