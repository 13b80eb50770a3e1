---
- name: Build a fleet of GKE clusters
  hosts: localhost
  connection: local
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: gke_multitenant
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.gke_multitenant
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_gke_multitenant:
            project: "{{ gke_multitenant_project_result.project | default(none) }}"
            clusters: "{{ gke_multitenant_result.clusters }}"
            node_pools: "{{ gke_multitenant_nodepools_result.node_pools | default([]) }}"
