- name: Make two instances side by side, and wait until they are healthy
  slipway.infra.powervs_instance:
    image: RHEL9-SP6
    memory: 16
    processors: 0.5
    system_type: s1022
    networks: [shop-pub-net, ocp-net]
    ssh_key: operators
    instances:
      - name: files
        volumes: [shop-nfs]
        storage_pool_affinity: false
      - name: web
  register: machines

- name: Give one more memory, with a restart if that takes one
  slipway.infra.powervs_instance:
    name: web
    memory: 256
    allow_restart: true

- name: Stop it
  slipway.infra.powervs_instance:
    name: web
    power_state: stopped
