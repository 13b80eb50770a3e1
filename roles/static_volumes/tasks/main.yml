---
- name: Make the namespaces
  when: static_volumes_state == 'present'
  slipway.infra.pvc:
    _role_options: "{{ __static_volumes_options }}"
    namespace: "{{ item }}"
    create_namespace: true
    claims: []
  loop: "{{ ([static_volumes_namespace] + __static_volumes_pairs | map(attribute='claim.namespace') | list) | unique }}"

# Volumes come first: a claim then binds at once, and not at the controller's next sweep.
- name: Declare the volumes, each reserved for its claim
  when: static_volumes_state == 'present'
  slipway.infra.persistent_volume:
    _role_options: "{{ __static_volumes_options }}"
    volumes: "{{ __static_volumes_pairs | map(attribute='volume') | list }}"
  register: __static_volumes_declared

- name: Bind the claims
  when: static_volumes_state == 'present'
  slipway.infra.pvc:
    _role_options: "{{ __static_volumes_options }}"
    claims: "{{ __static_volumes_claims }}"

- name: Delete the claims
  when: static_volumes_state == 'absent'
  slipway.infra.pvc:
    _role_options: "{{ __static_volumes_options }}"
    state: absent
    claims: "{{ __static_volumes_pairs | map(attribute='claim') | list }}"
  register: __static_volumes_removed

- name: Delete the volumes
  when: static_volumes_state == 'absent'
  slipway.infra.persistent_volume:
    _role_options: "{{ __static_volumes_options }}"
    state: absent
    volumes: "{{ __static_volumes_pairs | map(attribute='volume') | rejectattr('name', 'in', __static_volumes_still_bound) | list }}"

- name: Name the volumes that would go after their claims
  when: static_volumes_state == 'absent' and __static_volumes_still_bound | length > 0
  ansible.builtin.debug:
    msg: "Would delete the volumes {{ __static_volumes_still_bound | join(', ') }}."
  changed_when: true
