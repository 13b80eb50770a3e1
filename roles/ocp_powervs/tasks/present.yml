---
- name: Refuse a cluster that the workspace cannot have
  when: __ocp_powervs_obstacles | length > 0
  ansible.builtin.fail:
    msg: "{{ __ocp_powervs_obstacles | join(' ') }}"

- name: Provide the networks, the volumes and the bastions
  ansible.builtin.import_tasks: bastions.yml

- name: Refuse to give the nodes a stub that leads nowhere
  when: __ocp_powervs_service_ip == '(not yet known)' and not ansible_check_mode
  ansible.builtin.fail:
    msg: IBM shows no address for the bastion on {{ ocp_powervs_network_name }}. Use a network that has no DHCP service of IBM's.

- name: Provide the nodes, side by side
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    instances: "{{ __ocp_powervs_nodes }}"
  register: __ocp_powervs_made_nodes

- name: Publish the cluster
  ansible.builtin.set_fact:
    ocp_powervs_cluster: "{{ __ocp_powervs_facts }}"

- name: Add the bastions to the inventory
  when: __ocp_powervs_bastion_host.external_ip is not none
  ansible.builtin.add_host:
    name: "{{ __ocp_powervs_bastion_host.name }}"
    groups: ocp_bastions
    ansible_connection: ssh
    ansible_host: "{{ __ocp_powervs_bastion_host.external_ip }}"
    ansible_user: "{{ ocp_powervs_rhel_username }}"
    ansible_ssh_private_key_file: "{{ __ocp_powervs_private_key if __ocp_powervs_private_key is file else omit }}"
    ansible_ssh_extra_args: -o StrictHostKeyChecking=accept-new
    ocp_powervs_cluster: "{{ ocp_powervs_cluster }}"
  changed_when: false
  loop: "{{ ocp_powervs_cluster.bastions }}"
  loop_control:
    loop_var: __ocp_powervs_bastion_host
    label: "{{ __ocp_powervs_bastion_host.name }}"

- name: Drain the workers that are to go
  when: ocp_powervs_drain | bool and __ocp_powervs_surplus | select('match', '.*-worker-[0-9]+$') | list | length > 0
  ansible.builtin.include_tasks: drain.yml

- name: Delete the nodes that are no longer wanted
  when: __ocp_powervs_surplus | length > 0
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    state: absent
    instances: "{{ __ocp_powervs_own.instances | selectattr('name', 'in', __ocp_powervs_surplus) | list }}"
