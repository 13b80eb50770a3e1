---
- name: Make the folders that a package may not have
  ansible.builtin.file:
    path: "{{ __ocp_bastion_folder }}"
    state: directory
    mode: "0755"
  loop: [/var/www, /var/www/html, /etc/exports.d, /etc/docker/registry]
  loop_control:
    loop_var: __ocp_bastion_folder

- name: Make the folder of the ignition files, which hold secrets
  ansible.builtin.file:
    path: /var/www/html/ignition
    state: directory
    group: "{{ omit if ansible_check_mode else __ocp_bastion_os.web_user }}"
    mode: "0750"

- name: Make the registry's certificate and password
  when: __ocp_bastion_has_registry | bool
  ansible.builtin.script:
    cmd: make_registry_secrets.sh registry.{{ __ocp_bastion.zone }} {{ __ocp_bastion_os.registry_group }} /etc/slipway/registry
    creates: /etc/slipway/registry

- name: Pull the registry's image, through any proxy
  when: __ocp_bastion_has_registry | bool and ansible_facts.os_family == 'RedHat'
  ansible.builtin.shell: |
    [ ! -r /etc/profile.d/slipway-proxy.sh ] || . /etc/profile.d/slipway-proxy.sh
    podman image exists {{ ocp_bastion_local_registry_image }} || podman pull {{ ocp_bastion_local_registry_image }}
  register: __ocp_bastion_pull
  changed_when: __ocp_bastion_pull.stdout | length > 0

- name: See whether the bootstrap machine has left the load balancer
  ansible.builtin.stat:
    path: /var/lib/slipway/bootstrap-retired
  register: __ocp_bastion_retirement

# The kernel's setting comes first, since nginx's checker binds the addresses.
- name: Configure the kernel, and then the daemons
  ansible.builtin.include_tasks: configure.yml
  loop: ["{{ __ocp_bastion_services[:1] }}", "{{ __ocp_bastion_services[1:] }}"]
  loop_control:
    loop_var: __ocp_bastion_batch
    label: "{{ __ocp_bastion_batch | map(attribute='unit') | join(', ') }}"

- name: Note what the bastion offers, for ocp_install
  ansible.builtin.template:
    src: bastion.json.j2
    dest: /etc/slipway/bastion.json
    mode: "0600"
  diff: false
