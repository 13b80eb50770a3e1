---
- name: Manage the volumes and their claims
  slipway.infra.static_volumes:
    _role: static_volumes
    _role_options: "{{ __static_volumes_options }}"
  register: static_volumes_result
