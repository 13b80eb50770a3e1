---
- name: Create the directories that the packages may not provide
  ansible.builtin.file:
    path: "{{ __ocp_bastion_folder }}"
    state: directory
    mode: "0755"
  loop: [/var/www, /var/www/html, /etc/exports.d, /etc/docker/registry]
  loop_control:
    loop_var: __ocp_bastion_folder

- name: Create the directory for the ignition files, which contain secrets
  ansible.builtin.file:
    path: /var/www/html/ignition
    state: directory
    group: "{{ omit if ansible_check_mode else __ocp_bastion.os.web_user }}"
    mode: "0750"

- name: Generate the registry's certificate and password
  when: __ocp_bastion.offer.registry is not none
  ansible.builtin.script:
    cmd: make_registry_secrets.sh registry.{{ __ocp_bastion.zone }} {{ __ocp_bastion.os.registry_group }} /etc/slipway/registry
    creates: /etc/slipway/registry

- name: Pull the registry's image, through the proxy if there is one
  when: __ocp_bastion.offer.registry is not none and ansible_facts.os_family == 'RedHat'
  ansible.builtin.shell: |
    [ ! -r /etc/profile.d/slipway-proxy.sh ] || . /etc/profile.d/slipway-proxy.sh
    podman image exists {{ __ocp_bastion.settings.registry_image }} || podman pull {{ __ocp_bastion.settings.registry_image }}
  register: __ocp_bastion_pull
  changed_when: __ocp_bastion_pull.stdout | length > 0

- name: Write the daemons' configs, and start the daemons
  vars:
    __ocp_bastion_batch: "{{ __ocp_bastion.daemons }}"
  ansible.builtin.include_tasks: configure.yml

# An image that reads its config from another path would accept pushes from anyone.
- name: Stop the registry, unless it has TLS and asks for a password
  when: __ocp_bastion.offer.registry is not none and not ansible_check_mode
  ansible.builtin.command:
    argv: [sh, -s, "{{ __ocp_bastion.offer.registry }}", "{{ __ocp_bastion.host.ip }}"]
    stdin: "{{ lookup('ansible.builtin.file', 'check_registry.sh') }}"
  changed_when: false

- name: Record the bastion's services for ocp_install
  ansible.builtin.copy:
    content: "{{ __ocp_bastion.offer | to_nice_json }}\n"
    dest: /etc/slipway/bastion.json
    mode: "0600"
  diff: false
