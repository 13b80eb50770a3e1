---
- name: Install OpenShift
  hosts: ocp_bastions[0]
  become: "{{ ansible_user | default('') != 'root' }}"
  gather_facts: false
  pre_tasks:
    - name: Read the survey
      vars:
        slipway_role: ocp_install
      ansible.builtin.import_tasks: tasks/survey.yml
  roles:
    - slipway.infra.ocp_install
  post_tasks:
    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_ocp_install: "{{ ocp_install_result | default({}) }}"

    - name: Say where the cluster is
      when: ocp_install_result is defined
      ansible.builtin.debug:
        var: ocp_install_result
