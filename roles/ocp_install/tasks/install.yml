---
- name: Wait for the bootstrap
  when: not __ocp_install.is_bootstrapped
  vars:
    __ocp_install_stage: {event: bootstrap-complete, mark: .bootstrapped}
  ansible.builtin.include_tasks: wait_for.yml

- name: Retire the bootstrap machine
  ansible.builtin.include_role:
    name: slipway.infra.ocp_bastion
    tasks_from: retire_bootstrap
    apply:
      delegate_to: "{{ __ocp_install_bastion }}"
  loop: "{{ __ocp_install_bastions }}"
  loop_control:
    loop_var: __ocp_install_bastion

- name: Create the directory for the default kubeconfig
  ansible.builtin.file:
    path: ~/.kube
    state: directory
    mode: "0700"

- name: Link the cluster's kubeconfig as the default, unless one exists
  ansible.builtin.command:
    argv: [ln, --symbolic, "{{ __ocp_install.kubeconfig }}", "{{ __ocp_install.home }}/.kube/config"]
    creates: "{{ __ocp_install.home }}/.kube/config"

- name: Wait for the API, in case the cluster was just powered on
  when: __ocp_install.is_installed and not ansible_check_mode
  slipway.infra.k8s_info:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    kind: Namespace
    name: kube-system
  register: __ocp_install_api
  until: __ocp_install_api is succeeded
  retries: "{{ [ocp_install_wait_timeout | int, 900] | min // 10 }}"
  delay: 10

- name: Approve the certificate requests of the expected nodes
  slipway.infra.openshift_nodes:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    domain: "{{ __ocp_install.zone }}"
    nodes: "{{ __ocp_install.members }}"
    room_for_routers: true
    wait_timeout: "{{ ocp_install_wait_timeout }}"

- name: Wait for the install
  when: not __ocp_install.is_installed
  vars:
    __ocp_install_stage: {event: install-complete, mark: .installed}
  ansible.builtin.include_tasks: wait_for.yml

- name: Configure the cluster's storage and proxy
  ansible.builtin.import_tasks: configure.yml

- name: Upgrade if requested, and wait for the operators and the nodes
  slipway.infra.openshift_version:
    kubeconfig: "{{ __ocp_install.kubeconfig }}"
    version: "{{ ocp_install_upgrade_version | default(omit) }}"
    channel: "{{ ocp_install_upgrade_channel | default(omit) }}"
    ephemeral_registry: "{{ ocp_install_ephemeral_registry }}"
    wait_timeout: "{{ ocp_install_upgrade_timeout if ocp_install_upgrade_version | default('') else ocp_install_wait_timeout }}"
  register: __ocp_install_version

- name: Set the fact ocp_install_result
  ansible.builtin.set_fact:
    ocp_install_result:
      version: "{{ __ocp_install_version.version }}"
      api_url: https://api.{{ __ocp_install.zone }}:6443
      console_url: https://console-openshift-console.apps.{{ __ocp_install.zone }}
      external_ip: "{{ __ocp_install.external_ip or none }}"
      kubeconfig: "{{ __ocp_install.kubeconfig }}"
      kubeadmin_password_file: "{{ __ocp_install.folder }}/auth/kubeadmin-password"
