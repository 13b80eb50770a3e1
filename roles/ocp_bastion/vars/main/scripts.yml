---
# The role's scripts print each change, and with `check` make none.
__ocp_bastion_mode: "{{ 'check' if ansible_check_mode else 'run' }}"
