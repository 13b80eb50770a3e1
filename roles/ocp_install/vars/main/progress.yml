---
# The folder and its marks are how later runs, and later releases, know how far the install has come.
__ocp_install_folder: "{{ __ocp_install_home.stat.path }}/openshift/{{ __ocp_install_id }}"
__ocp_install_draft: "{{ __ocp_install_folder }}.draft"
__ocp_install_kubeconfig: "{{ __ocp_install_folder }}/auth/kubeconfig"
__ocp_install_is_prepared: "{{ __ocp_install_found.results[0].stat.exists }}"
__ocp_install_is_bootstrapped: "{{ __ocp_install_found.results[1].stat.exists }}"
__ocp_install_is_installed: "{{ __ocp_install_found.results[2].stat.exists }}"
__ocp_install_served: "{{ ['master', 'worker'] + ([] if __ocp_install_is_bootstrapped | bool else ['bootstrap']) }}"

__ocp_install_flags: ["--log-level={{ ocp_install_installer_log_level | trim | lower }}"]
__ocp_install_override: >-
  {{ {'OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE': ocp_install_release_image_override} if ocp_install_release_image_override | default('') else {} }}
__ocp_install_oc: [/usr/local/bin/oc, "--kubeconfig={{ __ocp_install_kubeconfig }}", --request-timeout=60s]

__ocp_install_registry_config: configs.imageregistry.operator.openshift.io/cluster
__ocp_install_has_storage: >-
  {{ (__ocp_install_registry.stdout | from_json).spec.storage | default({}) | reject('eq', 'managementState') | list | length > 0 }}
