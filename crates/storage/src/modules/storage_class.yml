- name: Make an expandable class the cluster's only default
  slipway.infra.storage_class:
    name: fast
    provisioner: ebs.csi.aws.com
    parameters:
      type: gp3
      iops: 6000
      encrypted: true
    volume_binding_mode: WaitForFirstConsumer
    allow_volume_expansion: true
    default: true

- name: Change its parameters, which requires recreating it
  slipway.infra.storage_class:
    name: fast
    parameters:
      type: io2
      encrypted: true
    replace: true

- name: Restrict its volumes to two zones
  slipway.infra.storage_class:
    name: fast
    allowed_topologies:
      - match_label_expressions:
          - key: topology.kubernetes.io/zone
            values: [eu-west-1a, eu-west-1b]

- name: Delete a class
  slipway.infra.storage_class:
    name: slow
    state: absent
