---
# Fail early on a broken template: later, the `default` filter would treat that variable as unset.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_powervs_given_values | string is string
    quiet: true

- name: Check the variables against the workspace
  ansible.builtin.import_tasks: plan.yml

- name: Create, update or delete the cluster
  ansible.builtin.include_tasks:
    file: "{{ ocp_powervs_state }}.yml"
