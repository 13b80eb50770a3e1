---
__ocp_powervs_private_key: "{{ ocp_powervs_private_key_file | expanduser | realpath }}"
__ocp_powervs_public_key_file: >-
  {{ __ocp_powervs_plan_options.public_key_file | default(__ocp_powervs_stock_public_key_file, true) | expanduser | realpath }}
