- name: Find out why a claim is not bound
  slipway.infra.pvc_info:
    name: uploads
    namespace: shop
  register: uploads

- name: List a team's claims in every namespace
  slipway.infra.pvc_info:
    all_namespaces: true
    label_selector: team=checkout
  register: checkout
