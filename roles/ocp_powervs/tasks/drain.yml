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
    # RHEL's sudo removes /usr/local/bin from PATH.
    __ocp_powervs_oc: [sh, -c, 'PATH="$PATH:/usr/local/bin" exec oc "$@"', oc, "--kubeconfig={{ __ocp_powervs_config.stat.path }}"]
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

    # A pod without a controller stops the drain, and oc's error names it.
    - name: Evict the pods
      ansible.builtin.command:
        argv: >-
          {{ __ocp_powervs_oc + ['adm', 'drain', __ocp_powervs_node_name, '--ignore-daemonsets', '--delete-emptydir-data',
             '--timeout=' ~ ocp_powervs_drain_timeout ~ 's', '--dry-run=' ~ ('client' if ansible_check_mode else 'none')] }}
      check_mode: false
      changed_when: true
      loop: "{{ __ocp_powervs_leaving }}"
      loop_control:
        loop_var: __ocp_powervs_node_name

    # Delete the Node before its machine: after an interruption, a rerun can only find the Node from the machine's
    # address.
    - name: Delete the nodes
      when: not ansible_check_mode
      ansible.builtin.command:
        argv: "{{ __ocp_powervs_oc + ['delete', 'node', __ocp_powervs_node_name, '--ignore-not-found'] }}"
      changed_when: true
      loop: "{{ __ocp_powervs_leaving }}"
      loop_control:
        loop_var: __ocp_powervs_node_name
