---
- name: Remove volumes
  when: __static_volumes_going | length > 0
  ansible.builtin.include_tasks: absent.yml

- name: Provide volumes
  when: static_volumes_state == 'present'
  ansible.builtin.import_tasks: present.yml
