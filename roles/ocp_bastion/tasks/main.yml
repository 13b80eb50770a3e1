---
- name: Gather the facts that the role needs
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, platform, pkg_mgr]

# Fail early on a broken template: later, the `default` filter would treat that variable as unset.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_bastion_given_values | string is string
    quiet: true

- name: List the host's IP addresses
  ansible.builtin.command:
    argv: [ip, -json, "-4", address]
  check_mode: false
  changed_when: false
  register: __ocp_bastion_links

# The result may contain the proxy's password, hence no_log. An error message does not, so the next task shows it.
- name: Plan the bastion from the variables and its current configuration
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

- name: Stop if the plan failed
  when: __ocp_bastion is failed
  ansible.builtin.fail:
    msg: "{{ __ocp_bastion.msg }}"

- name: Prepare the host
  ansible.builtin.import_tasks: host.yml

# Do this before installing packages: a download stalls if the MTU is too large, and nginx's config check needs the
# sysctl setting.
- name: Configure the kernel and the network
  vars:
    __ocp_bastion_batch: "{{ __ocp_bastion.host_units }}"
  ansible.builtin.include_tasks: configure.yml

- name: Run the RHEL-specific steps
  when: ansible_facts.os_family == 'RedHat'
  ansible.builtin.include_tasks: redhat.yml

# Cloud images ship without apt's package lists.
- name: Fetch Debian's package lists, if a daemon is missing
  when: ansible_facts.os_family == 'Debian'
  ansible.builtin.command:
    argv: "{{ ['sh', '-c', 'dpkg --status \"$@\" > /dev/null 2>&1 || apt-get update', '-'] + __ocp_bastion.packages }}"
  register: __ocp_bastion_lists
  changed_when: __ocp_bastion_lists.stdout | length > 0

- name: Install the daemons
  ansible.builtin.package:
    name: "{{ __ocp_bastion.packages }}"

# The ports are opened to every source, because each daemon restricts its own clients.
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
