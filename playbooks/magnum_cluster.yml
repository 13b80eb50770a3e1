---
- name: Build a Magnum cluster
  hosts: localhost
  connection: local
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: magnum_cluster
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.magnum_cluster
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_magnum_cluster:
            cluster: "{{ magnum_cluster_result.cluster }}"
