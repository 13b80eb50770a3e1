---
- name: Plan the cluster from the variables and the existing resources
  slipway.infra.ocp_powervs_plan:
    _role: ocp_powervs
    _role_options: "{{ __ocp_powervs_plan_options }}"
    key_file:
      path: "{{ __ocp_powervs_public_key_file }}"
      text: "{{ lookup('ansible.builtin.file', __ocp_powervs_public_key_file) if __ocp_powervs_public_key_file is file else none }}"
  register: __ocp_powervs_plan
