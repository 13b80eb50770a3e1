- name: Give a driver its default snapshot class
  slipway.infra.volume_snapshot_class:
    name: ebs
    driver: ebs.csi.aws.com
    default: true

- name: Add a class whose data outlives the snapshots
  slipway.infra.volume_snapshot_class:
    name: kept
    driver: ebs.csi.aws.com
    deletion_policy: Retain
    parameters:
      tagSpecification_1: purpose=archive

- name: Delete a class
  slipway.infra.volume_snapshot_class:
    name: kept
    state: absent
