- name: Report on the whole cluster, including how full the claims are
  slipway.infra.storage_info:
    usage: true
  register: storage

- name: Fail if a claim is nearly full
  ansible.builtin.assert:
    that: storage.findings | selectattr('kind', 'eq', 'nearly_full') | list == []

- name: Report on one namespace
  slipway.infra.storage_info:
    namespace: shop
  register: shop
