- name: Show the arguments that the role would pass to its modules
  slipway.infra.ocp_powervs_plan:
    cluster_id: shop
    rhcos_image_name: rhcos-4.20
    key_file:
      path: ~/.ssh/id_ed25519.pub
      text: "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"
  register: machines
