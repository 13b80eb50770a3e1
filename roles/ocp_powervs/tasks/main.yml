---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __ocp_powervs_given_values | string is string
    quiet: true

- name: Refuse variables that do not describe a cluster
  when: __ocp_powervs_faults | length > 0
  ansible.builtin.fail:
    msg: "{{ __ocp_powervs_faults | join(' ') }}"

- name: See what the workspace has
  slipway.infra.powervs_workspace_info:
    _role_options: "{{ __ocp_powervs_options | dict2items | rejectattr('key', 'eq', 'wait_timeout') | items2dict }}"
  register: __ocp_powervs_workspace

# Everyone who uses one prefix in one workspace is given the same id.
- name: Refuse someone else's cluster
  when: not __ocp_powervs_id_parts[1] and __ocp_powervs_key_name in __ocp_powervs_workspace.ssh_keys | map(attribute='name')
  block:
    - name: Compare the keys
      slipway.infra.powervs_ssh_key:
        _role_options: "{{ __ocp_powervs_options }}"
        name: "{{ __ocp_powervs_key_name }}"
        public_key: "{{ __ocp_powervs_public_key }}"
      check_mode: true
      diff: false
      register: __ocp_powervs_key

    - name: Stop if they differ  # noqa: no-handler
      when: __ocp_powervs_key is changed
      ansible.builtin.fail:
        msg: >-
          The cluster {{ __ocp_powervs_id }} was built with another key. For a cluster of your own, change
          ocp_powervs_cluster_id_prefix. If this one is yours, set ocp_powervs_cluster_id to "{{ __ocp_powervs_id[-4:] }}".

- name: Bring the cluster to its state
  ansible.builtin.include_tasks:
    file: "{{ ocp_powervs_state }}.yml"
