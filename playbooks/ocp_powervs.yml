---
- name: Build the machines for an OpenShift cluster
  hosts: localhost
  connection: local
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: ocp_powervs
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.ocp_powervs
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_ocp_powervs:
            cluster: "{{ ocp_powervs_cluster }}"
