---
# From here on `default` would take one that fails to render for one that is not set.
- name: Render every variable
  ansible.builtin.assert:
    that: __magnum_cluster_given_values | string is string
    quiet: true

- name: Refuse a site that has no settings
  when: >-
    (magnum_cluster_sites | length > 0 or magnum_cluster_site | default('', true) | length > 0)
    and magnum_cluster_site | default('') not in magnum_cluster_sites
  ansible.builtin.fail:
    msg: "Set magnum_cluster_site to one of magnum_cluster_sites: {{ magnum_cluster_sites | join(', ') or 'there are none' }}."

- name: Refuse two templates
  when: __magnum_cluster_has_template | bool and __magnum_cluster_settings.cluster_template | default('', true) | length > 0
  ansible.builtin.fail:
    msg: Give only one of magnum_cluster_template and magnum_cluster_cluster_template.

- name: Bring the cluster to its state
  ansible.builtin.include_tasks:
    file: "{{ 'absent' if __magnum_cluster_settings.state | lower == 'absent' else 'present' }}.yml"
