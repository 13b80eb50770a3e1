---
# ocp_install puts the kubeconfig in root's home, while a manual install puts it in the SSH user's.
- name: Look for the kubeconfig of an installed cluster
  delegate_to: "{{ ocp_powervs_drain_host | default(ocp_powervs_cluster.bastions[0].name, true) }}"
  become: "{{ __ocp_powervs_as_root }}"
  ansible.builtin.stat:
    path: "{{ ocp_powervs_kubeconfig }}"
    follow: true
    get_checksum: false
  loop: "{{ [false] if ocp_powervs_drain_host | default('') or ocp_powervs_rhel_username == 'root' else [true, false] }}"
  loop_control:
    loop_var: __ocp_powervs_as_root
  register: __ocp_powervs_configs

- name: Drain from a host that reaches the cluster
  when: __ocp_powervs_config is truthy
  delegate_to: "{{ ocp_powervs_drain_host | default(ocp_powervs_cluster.bastions[0].name, true) }}"
  become: "{{ __ocp_powervs_config['__ocp_powervs_as_root'] | default(false) }}"
  vars:
    __ocp_powervs_config: "{{ __ocp_powervs_configs.results | selectattr('stat.exists') | first | default({}) }}"
    __ocp_powervs_leaving: "{{ __ocp_powervs_drain.leaving | default([]) }}"
  block:
    - name: Find the nodes of the machines that will be deleted
      slipway.infra.ocp_powervs_drain_plan:
        kubeconfig: "{{ __ocp_powervs_config.stat.path }}"
        cluster_id: "{{ ocp_powervs_cluster.id }}"
        masters: "{{ ocp_powervs_cluster.nodes | selectattr('role', 'eq', 'master') | map(attribute='ip') | list }}"
        addresses: "{{ __ocp_powervs_plan.addresses_to_drain }}"
      register: __ocp_powervs_drain

    - name: Keep enough nodes for the routers, and refuse to erase the registry's images
      when: __ocp_powervs_leaving | length > 0
      slipway.infra.openshift_nodes:
        kubeconfig: "{{ __ocp_powervs_config.stat.path }}"
        nodes: []
        leaving: "{{ __ocp_powervs_leaving }}"
        room_for_routers: true
        wait: false

    # A pod without a controller stops the drain, and the error names it.
    - name: Evict the pods
      slipway.infra.k8s_drain:
        kubeconfig: "{{ __ocp_powervs_config.stat.path }}"
        name: "{{ __ocp_powervs_node_name }}"
        delete_options:
          ignore_daemonsets: true
          delete_emptydir_data: true
          wait_timeout: "{{ ocp_powervs_drain_timeout }}"
      loop: "{{ __ocp_powervs_leaving }}"
      loop_control:
        loop_var: __ocp_powervs_node_name

    # Delete the Node before its machine: after an interruption, a rerun can only find the Node from the machine's
    # address.
    - name: Delete the nodes
      slipway.infra.k8s:
        kubeconfig: "{{ __ocp_powervs_config.stat.path }}"
        state: absent
        kind: Node
        name: "{{ __ocp_powervs_node_name }}"
      loop: "{{ __ocp_powervs_leaving }}"
      loop_control:
        loop_var: __ocp_powervs_node_name
