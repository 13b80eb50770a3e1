- name: Create two instances in parallel, and wait until they are healthy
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

- name: Add memory to an instance, and restart it if necessary
  slipway.infra.powervs_instance:
    name: web
    memory: 256
    allow_restart: true

- name: Stop an instance
  slipway.infra.powervs_instance:
    name: web
    power_state: stopped
