---
- name: Read the private network
  slipway.infra.powervs_network:
    _role_options: "{{ __ocp_powervs_options }}"
    name: "{{ ocp_powervs_network_name }}"
  register: __ocp_powervs_private

- name: Provide the key
  slipway.infra.powervs_ssh_key:
    _role_options: "{{ __ocp_powervs_options }}"
    name: "{{ __ocp_powervs_key_name }}"
    public_key: "{{ __ocp_powervs_public_key }}"

- name: Provide the public network
  slipway.infra.powervs_network:
    _role_options: "{{ __ocp_powervs_options }}"
    name: "{{ __ocp_powervs_public_name }}"
    network_type: pub-vlan
    dns_servers: "{{ __ocp_powervs_forwarders or omit }}"
  register: __ocp_powervs_public

- name: Provide the data volumes
  slipway.infra.powervs_volume:
    _role_options: "{{ __ocp_powervs_options }}"
    disk_type: "{{ ocp_powervs_volume_type }}"
    shareable: "{{ ocp_powervs_volume_shareable }}"
    volumes: "{{ __ocp_powervs_volumes }}"
  register: __ocp_powervs_disks

- name: Provide the bastions, side by side
  slipway.infra.powervs_instance:
    _role_options: "{{ __ocp_powervs_options }}"
    instances: "{{ __ocp_powervs_bastions }}"
  register: __ocp_powervs_made_bastions

- name: Provide the addresses that two bastions share
  slipway.infra.powervs_network_interface:
    _role_options: "{{ __ocp_powervs_options | combine(__ocp_powervs_vip) }}"
  loop: "{{ __ocp_powervs_vips if __ocp_powervs_sizes.bastion['count'] | int == 2 else [] }}"
  loop_control:
    loop_var: __ocp_powervs_vip
    label: "{{ __ocp_powervs_vip.name }}"
  register: __ocp_powervs_shared
