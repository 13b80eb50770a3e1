- name: Report on the whole cluster, including how full the claims are
  slipway.infra.storage_info:
    usage: true
  register: storage

- name: Report on one namespace
  slipway.infra.storage_info:
    namespace: shop
  register: shop
