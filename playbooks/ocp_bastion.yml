---
- name: Set up the bastions of an OpenShift cluster
  hosts: ocp_bastions
  become: "{{ ansible_user | default('') != 'root' }}"
  gather_facts: false
  any_errors_fatal: true
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: ocp_bastion
      ansible.builtin.import_tasks: tasks/survey.yml

    - name: Wait for a new host to answer
      ansible.builtin.wait_for_connection:
        timeout: 900
  roles:
    - slipway.infra.ocp_bastion
