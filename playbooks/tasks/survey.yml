---
# AWX gives the answer for a role's variable as survey_<variable>, and all but numbers as text.
- name: Take the survey's answers, and leave what is blank to the inventory and the defaults
  vars:
    slipway_specs: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/../roles/' ~ slipway_role ~ '/meta/argument_specs.yml') }}"
    slipway_option: "{{ (slipway_specs | from_yaml).argument_specs.main.options[item] }}"
    slipway_type: "{{ slipway_option.type }}"
    # In a dictionary, since ansible-core before 2.19 would read meaning into bare text.
    slipway_answer: "{{ {'given': lookup('ansible.builtin.vars', 'survey_' ~ item)} }}"
  when: slipway_answer.given is not none and slipway_answer.given | string | trim | length > 0
  ansible.builtin.set_fact:
    "{{ item }}": >-
      {{ slipway_answer.given if slipway_type in ['str', 'path']
         else slipway_answer.given.replace(',', ' ').split() if slipway_type == 'list' and slipway_answer.given | from_yaml is string
         else slipway_answer.given | from_yaml }}
  no_log: "{{ item is defined and slipway_option.no_log | default(false) }}"
  loop: "{{ query('ansible.builtin.varnames', '^survey_' ~ slipway_role ~ '_') | map('regex_replace', '^survey_', '') | list }}"
