- name: Wait until every operator is ready
  slipway.infra.openshift_version:
    wait_timeout: 1800

- name: Upgrade to the next minor version
  slipway.infra.openshift_version:
    channel: stable-4.20
    version: 4.20.3
