---
# New nodes stay off until the bastions serve their addresses and their ignition files.
- name: Build the machines
  ansible.builtin.import_playbook: ocp_powervs.yml
  vars:
    ocp_powervs_stop_new_nodes: true

- name: Set up the bastions
  ansible.builtin.import_playbook: ocp_bastion.yml

- name: Serve the ignition files
  ansible.builtin.import_playbook: ocp_install.yml
  vars:
    ocp_install_prepare_only: true

- name: Start the nodes
  ansible.builtin.import_playbook: ocp_powervs.yml
  vars:
    ocp_powervs_start_nodes: true

- name: Install the cluster
  ansible.builtin.import_playbook: ocp_install.yml
