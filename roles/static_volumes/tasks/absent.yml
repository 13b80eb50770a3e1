---
- name: Delete the claims
  slipway.infra.pvc:
    _role_options: "{{ __static_volumes_options }}"
    claims: "{{ __static_volumes_going | map(attribute='claim') | list }}"

- name: Find the claims that check mode has left in place
  when: ansible_check_mode
  slipway.infra.pvc_info:
    _role_options: "{{ __static_volumes_options | dict2items | selectattr('key', 'in', __static_volumes_connection_keys) | items2dict }}"
    namespace: "{{ item.claim.namespace }}"
    name: "{{ item.claim.name }}"
  loop: "{{ __static_volumes_going }}"
  loop_control:
    label: "{{ item.claim.name }}"
  register: __static_volumes_doomed

- name: Delete the volumes
  slipway.infra.persistent_volume:
    _role_options: "{{ __static_volumes_options }}"
    volumes: "{{ __static_volumes_going | map(attribute='volume') | rejectattr('name', 'in', __static_volumes_still_bound) | list }}"

- name: Name the volumes that would go after their claims
  when: __static_volumes_still_bound | length > 0
  ansible.builtin.debug:
    msg: "Would delete the volumes {{ __static_volumes_still_bound | join(', ') }}."
  changed_when: true
