---
- name: Wait for the bootstrap
  when: not __ocp_install_is_bootstrapped | bool
  vars:
    __ocp_install_stage: {event: bootstrap-complete, mark: .bootstrapped}
  ansible.builtin.include_tasks: wait_for.yml

- name: Retire the bootstrap machine
  ansible.builtin.include_tasks: retire.yml
  loop: "{{ __ocp_install_bastions }}"
  loop_control:
    loop_var: __ocp_install_bastion

- name: Make the folder of the usual kubeconfig
  ansible.builtin.file:
    path: ~/.kube
    state: directory
    mode: "0700"

- name: Make the cluster the one that oc uses, unless it has another
  ansible.builtin.command:
    argv: [ln, --symbolic, "{{ __ocp_install_kubeconfig }}", "{{ __ocp_install_home.stat.path }}/.kube/config"]
    creates: "{{ __ocp_install_home.stat.path }}/.kube/config"

- name: Let the cluster's nodes join, and no others
  slipway.infra.openshift_nodes:
    kubeconfig: "{{ __ocp_install_kubeconfig }}"
    domain: "{{ __ocp_install_zone }}"
    nodes: "{{ __ocp_install_members }}"
    wait_timeout: "{{ ocp_install_wait_timeout }}"

- name: Wait for the install
  when: not __ocp_install_is_installed | bool
  vars:
    __ocp_install_stage: {event: install-complete, mark: .installed}
  ansible.builtin.include_tasks: wait_for.yml

- name: Give the cluster storage
  ansible.builtin.import_tasks: storage.yml

- name: Use the proxy behind Direct Link
  when: ocp_install_ibm_cloud_http_proxy | default('', true) | length > 0
  ansible.builtin.include_tasks: direct_link.yml

- name: Wait for the operators, after any upgrade
  slipway.infra.openshift_version:
    kubeconfig: "{{ __ocp_install_kubeconfig }}"
    version: "{{ ocp_install_upgrade_version | default(omit) }}"
    channel: "{{ ocp_install_upgrade_channel | default(omit) }}"
    wait_timeout: "{{ ocp_install_upgrade_timeout if ocp_install_upgrade_version | default('') else ocp_install_wait_timeout }}"
  register: __ocp_install_version

- name: Publish the cluster
  ansible.builtin.set_fact:
    ocp_install_result:
      version: "{{ __ocp_install_version.version }}"
      api_url: https://api.{{ __ocp_install_zone }}:6443
      console_url: https://console-openshift-console.apps.{{ __ocp_install_zone }}
      external_ip: "{{ __ocp_install_cluster.external_ip | default(none) }}"
      kubeconfig: "{{ __ocp_install_kubeconfig }}"
      kubeadmin_password_file: "{{ __ocp_install_folder }}/auth/kubeadmin-password"
