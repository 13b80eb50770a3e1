---
# It is the first write, since only a request shows whether the datacenter has public networks.
- name: Provide the public network
  slipway.infra.powervs_network:
    _role_options: "{{ __ocp_powervs_options | combine(__ocp_powervs_plan.public_network) }}"

- name: Provide the key
  slipway.infra.powervs_ssh_key:
    _role_options: "{{ __ocp_powervs_options | combine(__ocp_powervs_plan.key) }}"

- name: Provide the volumes
  slipway.infra.powervs_volume:
    _role_options: "{{ __ocp_powervs_options }}"
    volumes: "{{ __ocp_powervs_plan.volumes }}"

- name: Provide the bastions, side by side
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    instances: "{{ __ocp_powervs_plan.bastions }}"

- name: Provide the addresses that two bastions share
  slipway.infra.powervs_network_interface:
    _role_options: "{{ __ocp_powervs_options | combine(__ocp_powervs_vip) }}"
  loop: "{{ __ocp_powervs_plan.shared_addresses }}"
  loop_control:
    loop_var: __ocp_powervs_vip
    label: "{{ __ocp_powervs_vip.name }}"

- name: Learn the address that the nodes boot from
  ansible.builtin.import_tasks: plan.yml

- name: Refuse to give the nodes a stub that leads nowhere
  when: __ocp_powervs_plan.service_ip == '(not yet known)' and not ansible_check_mode
  ansible.builtin.fail:
    msg: IBM shows no address for the bastion on the private network. Use a network that has no DHCP service of IBM's.

# Once a master exists, an omitted count means the nodes that exist, so an interrupted run must have
# asked for these. Check mode leaves them to the next task, or it would predict them twice.
- name: Ask for a new cluster's other nodes before its masters
  when: __ocp_powervs_plan.first_nodes | length > 0 and not ansible_check_mode
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    instances: "{{ __ocp_powervs_plan.first_nodes }}"
    wait: false

- name: Provide the nodes, side by side
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    instances: "{{ __ocp_powervs_plan.nodes }}"

- name: Learn the nodes' addresses
  ansible.builtin.import_tasks: plan.yml

- name: Publish the cluster
  ansible.builtin.set_fact:
    ocp_powervs_cluster: "{{ __ocp_powervs_plan.cluster }}"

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
  when: ocp_powervs_drain | bool and __ocp_powervs_plan.addresses_to_drain | length > 0
  ansible.builtin.include_tasks: drain.yml

- name: Delete the nodes that are no longer wanted
  when: __ocp_powervs_plan.surplus | length > 0
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    state: absent
    instances: "{{ __ocp_powervs_plan.surplus }}"
