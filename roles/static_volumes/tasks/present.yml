---
- name: Make the namespaces
  slipway.infra.pvc:
    _role_options: "{{ __static_volumes_options }}"
    namespace: "{{ item }}"
    create_namespace: true
    claims: []
  loop: "{{ ([static_volumes_namespace] + __static_volumes_staying | map(attribute='claim.namespace') | list) | unique }}"

# Volumes come first: a claim then binds at once, and not at the controller's next sweep.
- name: Declare the volumes, each reserved for its claim
  slipway.infra.persistent_volume:
    _role_options: "{{ __static_volumes_options }}"
    volumes: "{{ __static_volumes_staying | map(attribute='volume') | list }}"
  register: __static_volumes_declared

# Check mode has not changed the volumes, so it must not ask whether the claims can bind to them.
- name: Bind the claims
  slipway.infra.pvc:
    _role_options: >-
      {{ __static_volumes_options | combine({'wait': false} if ansible_check_mode and __static_volumes_declared is changed else {}) }}
    claims: "{{ __static_volumes_claims }}"
  register: static_volumes_result
