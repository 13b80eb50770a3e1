- name: Declare an NFS export, reserved for one claim
  slipway.infra.persistent_volume:
    name: archive
    size: 1Ti
    access_modes: [RWX]
    mount_options: [hard, nfsvers=4.1]
    nfs:
      server: files.example.com
      path: /exports/archive
    claim:
      namespace: shop
      name: archive

- name: Declare a disk on each of two nodes
  slipway.infra.persistent_volume:
    size: 800Gi
    storage_class: local-nvme
    local:
      path: /mnt/nvme0
    volumes:
      - name: nvme-worker-1
        node_affinity:
          required:
            node_selector_terms:
              - match_expressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values: [worker-1]
      - name: nvme-worker-2
        node_affinity:
          required:
            node_selector_terms:
              - match_expressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values: [worker-2]

- name: Declare an Azure Files share
  slipway.infra.persistent_volume:
    name: reports
    size: 100Gi
    access_modes: [RWX]
    csi:
      driver: file.csi.azure.com
      volume_handle: shop-reports
      volume_attributes:
        shareName: reports
      node_stage_secret_ref:
        namespace: shop
        name: storage-account

- name: Give a Released volume, with its data, to a new claim
  slipway.infra.persistent_volume:
    name: archive
    rebind: true
    claim:
      namespace: audit
      name: archive

- name: Delete a volume that is not Bound
  slipway.infra.persistent_volume:
    name: reports
    state: absent
