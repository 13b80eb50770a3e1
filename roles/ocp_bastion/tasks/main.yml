---
- name: Gather what the role needs to know of the host
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, platform, pkg_mgr]

# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_bastion_given_values | string is string
    quiet: true

- name: List its addresses
  ansible.builtin.command:
    argv: [ip, -json, "-4", address]
  check_mode: false
  changed_when: false
  register: __ocp_bastion_links

# Once, since nearly every line of every template reads it.
- name: Read the cluster
  ansible.builtin.set_fact:
    __ocp_bastion: "{{ __ocp_bastion_tidied }}"

- name: Refuse what does not describe this bastion's cluster
  when: __ocp_bastion_faults | length > 0
  ansible.builtin.fail:
    msg: "{{ __ocp_bastion_faults | join(' ') }}"

- name: Choose the daemons
  ansible.builtin.set_fact:
    __ocp_bastion_services: "{{ __ocp_bastion_wanted_services }}"

- name: Prepare the host
  ansible.builtin.import_tasks: host.yml

- name: Take the steps that only RHEL needs
  when: ansible_facts.os_family == 'RedHat'
  ansible.builtin.include_tasks: redhat.yml

- name: Install the daemons
  ansible.builtin.package:
    name: "{{ __ocp_bastion_services | map(attribute='packages') | flatten }}"

- name: Mount the disk to export
  when: __ocp_bastion_has_nfs | bool
  ansible.builtin.include_tasks: disk.yml

- name: Configure the daemons
  ansible.builtin.import_tasks: services.yml
