---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_powervs_given_values | string is string
    quiet: true

- name: Check the variables against the workspace
  ansible.builtin.import_tasks: plan.yml

- name: Bring the cluster to its state
  ansible.builtin.include_tasks:
    file: "{{ ocp_powervs_state }}.yml"
