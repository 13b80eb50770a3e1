- name: List one cluster's resources, with the API key in IC_API_KEY
  slipway.infra.powervs_workspace_info:
    workspace: 0a1b2c3d-0000-4000-8000-0123456789ab
    zone: lon06
    prefix: shop-
  register: shop
