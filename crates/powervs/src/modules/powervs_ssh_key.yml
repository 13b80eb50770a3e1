- name: Add a key, with the API key in IC_API_KEY
  slipway.infra.powervs_ssh_key:
    workspace: 0a1b2c3d-0000-4000-8000-0123456789ab
    zone: lon06
    name: operators
    public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA operators

- name: Delete a key
  slipway.infra.powervs_ssh_key:
    name: operators
    state: absent
