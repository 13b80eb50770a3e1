---
# Retry, because the registry's operator creates its config object shortly after the install. The result may contain
# the proxy's password, hence no_log. An error message does not, so the next task shows it.
- name: Plan the changes to the cluster's storage and proxy
  slipway.infra.ocp_install_cluster_plan:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    has_export: "{{ __ocp_install.offer.nfs is not none }}"
    has_had_storage: "{{ __ocp_install.has_storage }}"
    ephemeral_registry: "{{ ocp_install_ephemeral_registry }}"
    http_proxy: "{{ ocp_install_ibm_cloud_http_proxy | default(omit, true) }}"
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

- name: Deploy an NFS provisioner for the bastion's export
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

- name: Enable the image registry
  when: __ocp_install_needs.registry_patch is not none
  slipway.infra.k8s:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    state: patched
    api_version: imageregistry.operator.openshift.io/v1
    kind: Config
    name: cluster
    merge_type: [merge]
    definition: "{{ __ocp_install_needs.registry_patch }}"

- name: Record that the initial storage is set up
  when: __ocp_install_needs.storage_mark
  ansible.builtin.copy:
    dest: "{{ __ocp_install.folder }}/.storage"
    content: ""
    mode: "0600"

- name: Stop if a proxy change would erase the registry's images
  when: __ocp_install_needs.proxy_obstacle is not none
  ansible.builtin.fail:
    msg: "{{ __ocp_install_needs.proxy_obstacle }}"

- name: Configure the cluster to use the proxy behind Direct Link
  when: __ocp_install_needs.proxy_patch is not none
  slipway.infra.k8s:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    state: patched
    api_version: config.openshift.io/v1
    kind: Proxy
    name: cluster
    merge_type: [merge]
    definition: "{{ __ocp_install_needs.proxy_patch }}"
  no_log: "{{ '@' in ocp_install_ibm_cloud_http_proxy | default('', true) }}"
