---
# The role's scripts print each change. With `check`, they change nothing.
__ocp_bastion_mode: "{{ 'check' if ansible_check_mode else 'run' }}"
