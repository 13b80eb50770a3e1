---
# Its operator makes this a little after the install.
- name: Read the image registry's settings
  ansible.builtin.command:
    argv: "{{ __ocp_install_oc + ['get', __ocp_install_registry_config, '--output=json'] }}"
  check_mode: false
  changed_when: false
  register: __ocp_install_registry
  until: __ocp_install_registry.rc == 0
  retries: 30
  delay: 10

- name: Provision volumes from the bastion's export
  when: __ocp_install.offer.nfs is not none
  vars:
    # What the user does later with the default class or the registry stays.
    __ocp_install_is_first_storage: "{{ not __ocp_install.has_storage and __ocp_install_registry_storage | length == 0 }}"
  block:
    - name: Run the provisioner
      slipway.infra.nfs_provisioner:
        kubeconfig: "{{ __ocp_install.kubeconfig }}"
        external_server: "{{ __ocp_install.offer.nfs.server }}"
        external_path: "{{ __ocp_install.offer.nfs.path }}"
        storage_class_name: nfs-storage-provisioner
        default_class: "{{ true if __ocp_install_is_first_storage | bool else omit }}"
        wait_timeout: "{{ ocp_install_wait_timeout }}"

    - name: Look for the image registry's claim, which keeps its size
      when: __ocp_install_is_first_storage | bool
      slipway.infra.pvc_info:
        kubeconfig: "{{ __ocp_install.kubeconfig }}"
        namespace: openshift-image-registry
        name: registry-pvc
      register: __ocp_install_claims

    - name: Claim a volume for the image registry
      when: __ocp_install_is_first_storage | bool and __ocp_install_claims.claims | length == 0
      slipway.infra.pvc:
        kubeconfig: "{{ __ocp_install.kubeconfig }}"
        namespace: openshift-image-registry
        name: registry-pvc
        size: "{{ ocp_install_registry_size }}"
        access_modes: [ReadWriteMany]
        storage_class: nfs-storage-provisioner

- name: Turn the image registry on, if it has a volume or may do without
  when:
    - __ocp_install_registry_storage | length == 0
    - not __ocp_install.has_storage if __ocp_install.offer.nfs else ocp_install_ephemeral_registry | bool
  ansible.builtin.command:
    argv: >-
      {{ __ocp_install_patch + [__ocp_install_registry_config, '--patch=' ~ {'spec': {
           'managementState': 'Managed',
           'storage': {'pvc': {'claim': 'registry-pvc'}} if __ocp_install.offer.nfs else {'emptyDir': {}},
         }} | to_json] }}
  check_mode: false
  changed_when: true

- name: Note that the cluster has had its first storage
  when: __ocp_install.offer.nfs is not none and 'emptyDir' not in __ocp_install_registry_storage
  ansible.builtin.copy:
    dest: "{{ __ocp_install.folder }}/.storage"
    content: ""
    mode: "0600"
