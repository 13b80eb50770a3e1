- name: List the running pods of an app
  slipway.infra.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=shop]
    field_selectors: [status.phase=Running]
  register: pods

- name: Wait until a certificate is issued
  slipway.infra.k8s_info:
    api_version: cert-manager.io/v1
    kind: Certificate
    namespace: shop
    name: shop
    wait: true
