---
# AWX gives the answer for a role's variable as survey_<variable>, and all but numbers as text.
- name: Take the survey's answers
  vars:
    slipway_answered: "{{ query('ansible.builtin.varnames', '^survey_' ~ slipway_role ~ '_') | map('regex_replace', '^survey_', '') | list }}"
    slipway_specs: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/../roles/' ~ slipway_role ~ '/meta/argument_specs.yml') }}"
    slipway_option: "{{ (slipway_specs | from_yaml).argument_specs.main.options[__slipway_variable] }}"
    slipway_type: "{{ slipway_option.type }}"
    # In a dictionary, since ansible-core before 2.19 would read meaning into bare text.
    slipway_answer: "{{ {'given': lookup('ansible.builtin.vars', 'survey_' ~ __slipway_variable)} }}"
  block:
    # From ansible-core 2.19 on, the answer 0123 arrives as 83, and 1.30 as 1.3.
    - name: Refuse text that has arrived as something else
      when:
        - slipway_answer.given is not none and slipway_answer.given is not iterable
        - slipway_type not in ['bool', 'int', 'float']
      ansible.builtin.fail:
        msg: >-
          The answer for {{ __slipway_variable }} is text, but it arrived as {{ slipway_answer.given | type_debug }}, and may not be
          what was typed. Use an execution environment with ansible-core 2.18 or earlier, or set {{ __slipway_variable }} in the inventory.
      loop: "{{ slipway_answered }}"
      loop_control:
        loop_var: __slipway_variable

    - name: Refuse text that set_fact would turn into a boolean
      when:
        - ansible_version.full is version('2.19', '<')
        - slipway_answer.given is string and slipway_answer.given | lower in ['true', 'false', 'yes', 'no']
        - slipway_type in ['str', 'path', 'raw']
      ansible.builtin.fail:
        msg: The answer for {{ __slipway_variable }} is text that Ansible would turn into a boolean. Set {{ __slipway_variable }} in the inventory.
      loop: "{{ slipway_answered }}"
      loop_control:
        loop_var: __slipway_variable

    - name: Set the variables, and leave what is blank to the inventory and the defaults
      when: slipway_answer.given is not none and slipway_answer.given | string | trim | length > 0
      ansible.builtin.set_fact:
        # Where text may be a list or a dictionary, YAML's reading of a lone word does not count.
        "{{ __slipway_variable }}": >-
          {{ slipway_answer.given if slipway_type in ['str', 'path'] or slipway_answer.given is not string
             else slipway_answer.given | from_yaml if slipway_type not in ['list', 'raw']
                  or slipway_answer.given | from_yaml is iterable and slipway_answer.given | from_yaml is not string
             else slipway_answer.given.replace(',', ' ').split() if slipway_type == 'list'
             else slipway_answer.given | from_yaml if slipway_answer.given | from_yaml is string
             else slipway_answer.given }}
      no_log: "{{ __slipway_variable is defined and slipway_option.no_log | default(false) }}"
      loop: "{{ slipway_answered }}"
      loop_control:
        loop_var: __slipway_variable
