---
# The registry's operator makes its settings a little after the install.
# The result may hold the proxy's password. A failure does not, so the next task shows it.
- name: Work out what the cluster lacks
  slipway.infra.ocp_install_cluster_plan:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    has_export: "{{ __ocp_install.offer.nfs is not none }}"
    has_had_storage: "{{ __ocp_install.has_storage }}"
    ephemeral_registry: "{{ ocp_install_ephemeral_registry }}"
    http_proxy: "{{ ocp_install_ibm_cloud_http_proxy | default(omit) }}"
    bypass_proxy: "{{ __ocp_install.bypass_direct_link }}"
  no_log: true
  ignore_errors: true
  register: __ocp_install_needs
  until: __ocp_install_needs is succeeded
  retries: 30
  delay: 10

- name: Stop if the cluster cannot be read
  when: __ocp_install_needs is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_install_needs.msg }}"

- name: Provision volumes from the bastion's export
  when: __ocp_install.offer.nfs is not none
  slipway.infra.nfs_provisioner:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    external_server: "{{ __ocp_install.offer.nfs.server }}"
    external_path: "{{ __ocp_install.offer.nfs.path }}"
    storage_class_name: nfs-storage-provisioner
    default_class: "{{ __ocp_install_needs.default_class or omit }}"
    wait_timeout: "{{ ocp_install_wait_timeout }}"

- name: Claim a volume for the image registry
  when: __ocp_install_needs.registry_claim is not none
  slipway.infra.pvc:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    namespace: openshift-image-registry
    name: "{{ __ocp_install_needs.registry_claim }}"
    size: "{{ ocp_install_registry_size }}"
    access_modes: [ReadWriteMany]
    storage_class: nfs-storage-provisioner

- name: Turn the image registry on
  when: __ocp_install_needs.registry_patch is not none
  ansible.builtin.command:
    argv: "{{ __ocp_install_patch + ['configs.imageregistry.operator.openshift.io/cluster', '--patch=' ~ __ocp_install_needs.registry_patch | to_json] }}"
  check_mode: false
  changed_when: true

- name: Note that the cluster has had its first storage
  when: __ocp_install_needs.storage_mark
  ansible.builtin.copy:
    dest: "{{ __ocp_install.folder }}/.storage"
    content: ""
    mode: "0600"

- name: Refuse to erase the image registry
  when: __ocp_install_needs.proxy_obstacle is not none
  ansible.builtin.fail:
    msg: "{{ __ocp_install_needs.proxy_obstacle }}"

- name: Use the proxy behind Direct Link
  when: __ocp_install_needs.proxy_patch is not none
  ansible.builtin.command:
    argv: "{{ __ocp_install_patch + ['proxies.config.openshift.io/cluster', '--patch-file=/dev/stdin'] }}"
    stdin: "{{ __ocp_install_needs.proxy_patch | to_json }}"
  check_mode: false
  changed_when: true
  no_log: "{{ '@' in ocp_install_ibm_cloud_http_proxy | default('', true) }}"
