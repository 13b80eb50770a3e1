- name: Change a container's image, and wait for the rollout
  slipway.infra.k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: shop
    patch:
      - {op: test, path: /spec/template/spec/containers/0/name, value: shop}
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "example.com/shop:2.1"}
    wait: true
