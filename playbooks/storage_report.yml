---
- name: Report on a cluster's storage
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Read the storage
      slipway.infra.storage_info:
        namespace: "{{ storage_report_namespace | default(omit, true) }}"
        usage: "{{ storage_report_usage | default(false) }}"
      register: storage_report_result

    - name: Show the findings
      ansible.builtin.debug:
        msg: "{{ item.advice }}"
      loop: "{{ storage_report_result.findings }}"
      loop_control:
        label: "{{ item.kind }}: {{ item.object }}"

    - name: Publish the result
      ansible.builtin.set_stats:
        aggregate: false
        data:
          slipway_storage_report:
            findings: "{{ storage_report_result.findings }}"
            not_checked: "{{ storage_report_result.not_checked }}"
