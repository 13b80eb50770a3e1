- name: Deploy an app, and wait until it has rolled out
  slipway.infra.k8s:
    namespace: shop
    src: shop.yml
    apply: true
    wait: true

- name: Create a namespace
  slipway.infra.k8s:
    kind: Namespace
    name: shop

- name: Store a password, which the result does not show
  slipway.infra.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata: {name: database, namespace: shop}
      stringData:
        password: "{{ database_password }}"

- name: Run a Job from a template, and fail with the end of its log if it fails
  slipway.infra.k8s:
    namespace: shop
    template: migration.yml.j2
    wait: true
    wait_timeout: 600

- name: Delete the ConfigMaps of an old release
  slipway.infra.k8s:
    state: absent
    kind: ConfigMap
    namespace: shop
    label_selectors: [release=2025]
