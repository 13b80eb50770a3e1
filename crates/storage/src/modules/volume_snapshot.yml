- name: Take a snapshot before an upgrade
  slipway.infra.volume_snapshot:
    name: data-before-v2
    namespace: shop
    claim: data

- name: Take snapshots of several claims, with a class that keeps their data
  slipway.infra.volume_snapshot:
    namespace: shop
    snapshot_class: kept
    labels:
      reason: year-end
    snapshots:
      - name: orders-2026
        claim: orders
      - name: uploads-2026
        claim: uploads

- name: Delete a snapshot
  slipway.infra.volume_snapshot:
    name: data-before-v2
    namespace: shop
    state: absent
