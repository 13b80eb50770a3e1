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
  when: __ocp_install_offer.nfs is not none
  slipway.infra.nfs_provisioner:
    kubeconfig: "{{ __ocp_install_kubeconfig }}"
    external_server: "{{ __ocp_install_offer.nfs.server }}"
    external_path: "{{ __ocp_install_offer.nfs.path }}"
    storage_class_name: nfs-storage-provisioner
    # Only at first, so that a default which is chosen later stays.
    default_class: "{{ omit if __ocp_install_has_storage | bool else true }}"
    wait_timeout: "{{ ocp_install_wait_timeout }}"

- name: Give the image registry its first storage
  when: not __ocp_install_has_storage | bool
  block:
    - name: Claim a volume for it
      when: __ocp_install_offer.nfs is not none
      slipway.infra.pvc:
        kubeconfig: "{{ __ocp_install_kubeconfig }}"
        namespace: openshift-image-registry
        name: registry-pvc
        size: "{{ ocp_install_registry_size }}"
        access_modes: [ReadWriteMany]
        storage_class: nfs-storage-provisioner

    - name: Turn it on
      ansible.builtin.command:
        argv: >-
          {{ __ocp_install_oc + ['patch', __ocp_install_registry_config, '--type=merge', '--patch=' ~ {'spec': {
               'managementState': 'Managed',
               'storage': {'pvc': {'claim': 'registry-pvc'}} if __ocp_install_offer.nfs else {'emptyDir': {}},
             }} | to_json] }}
      changed_when: true
