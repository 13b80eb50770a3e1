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

# The result may hold the proxy's password. A failure does not, so the next task shows it.
- name: Work out the bastion, from the variables and from what it has
  slipway.infra.ocp_bastion_plan:
    _role: ocp_bastion
    _role_options: "{{ __ocp_bastion_plan_options }}"
    published: "{{ ocp_powervs_cluster | default(none) }}"
    system:
      family: "{{ ansible_facts.os_family }}"
      distribution: "{{ ansible_facts.distribution }}"
      version: "{{ ansible_facts.distribution_major_version }}"
      links: "{{ __ocp_bastion_links.stdout | from_json }}"
  no_log: true
  ignore_errors: true
  register: __ocp_bastion

- name: Refuse what does not describe this bastion's cluster
  when: __ocp_bastion is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_bastion.msg }}"

- name: Prepare the host
  ansible.builtin.import_tasks: host.yml

# A download stalls if the MTU is too large, and nginx's checker needs the kernel's setting.
- name: Configure the kernel and the network
  vars:
    __ocp_bastion_batch: "{{ __ocp_bastion.host_units }}"
  ansible.builtin.include_tasks: configure.yml

- name: Take the steps that only RHEL needs
  when: ansible_facts.os_family == 'RedHat'
  ansible.builtin.include_tasks: redhat.yml

# A cloud image comes without the lists.
- name: Fetch Debian's lists of packages, if a daemon is missing
  when: ansible_facts.os_family == 'Debian'
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', 'dpkg --status \"$@\" > /dev/null 2>&1 || apt-get update', '-'] + __ocp_bastion.packages }}"
  register: __ocp_bastion_lists
  changed_when: __ocp_bastion_lists.stdout | length > 0

- name: Install the daemons
  ansible.builtin.package:
    name: "{{ __ocp_bastion.packages }}"

# Each daemon keeps outsiders out by itself.
- name: Open the daemons' ports, if firewalld runs
  ansible.builtin.command:
    argv: "{{ ['sh', '-s', __ocp_bastion_mode] + __ocp_bastion.openings }}"
    stdin: "{{ lookup('ansible.builtin.file', 'open_ports.sh') }}"
  check_mode: false
  register: __ocp_bastion_opened
  changed_when: __ocp_bastion_opened.stdout | length > 0

- name: Mount the disk to export
  when: __ocp_bastion.offer.nfs is not none
  ansible.builtin.include_tasks: disk.yml

- name: Configure the daemons
  ansible.builtin.import_tasks: services.yml
