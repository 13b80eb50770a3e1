- name: Serve claims of class nfs-client from an existing share
  slipway.infra.nfs_provisioner:
    external_server: 192.0.2.10
    external_path: /exports/cluster
    mount_options: [hard, nfsvers=4.1]
    verify: true

- name: Make ReadWriteMany storage out of a ReadWriteOnce class
  slipway.infra.nfs_provisioner:
    storage_class: gp3
    storage_size: 200Gi
    default_class: true

- name: Allow the nodes' subnet, if the network plugin cannot distinguish nodes from pods
  slipway.infra.nfs_provisioner:
    storage_class: gp3
    allowed_clients: [10.0.0.0/20]

- name: Add a second provisioner, whose directories have readable names and are retained
  slipway.infra.nfs_provisioner:
    name: nfs-archive
    storage_class_name: nfs-archive
    external_server: files.example.com
    external_path: /archive
    path_pattern: ${.PVC.namespace}/${.PVC.name}
    on_delete: retain
    replicas: 2
    resources:
      requests: {cpu: 10m, memory: 64Mi}
    tolerations:
      - key: node-role.kubernetes.io/infra
        operator: Exists

- name: Remove a provisioner, and keep its data
  slipway.infra.nfs_provisioner:
    state: absent
