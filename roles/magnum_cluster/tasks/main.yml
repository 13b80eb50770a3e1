---
# The next task has no_log, which would hide the error if a variable failed to render.
- name: Render every variable
  ansible.builtin.assert:
    that: __magnum_cluster_given_values | string is string
    quiet: true

# The result may hold credentials. A failure message does not, so the next task shows it.
- name: Compute each task's options
  slipway.infra.magnum_cluster_plan:
    _role: magnum_cluster
    _role_options: "{{ __magnum_cluster_plan_options }}"
    variables: "{{ __magnum_cluster_options }}"
  no_log: true
  ignore_errors: true
  register: __magnum_cluster

- name: Refuse variables that contradict each other
  when: __magnum_cluster is failed
  ansible.builtin.fail:
    msg: "{{ __magnum_cluster.msg }}"

- name: Run the tasks for the requested state
  ansible.builtin.include_tasks:
    file: "{{ __magnum_cluster.state }}.yml"
