---
- name: Bind claims to existing storage
  hosts: localhost
  connection: local
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: static_volumes
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.static_volumes
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_static_volumes:
            claims: "{{ static_volumes_result.claims | default([]) }}"
