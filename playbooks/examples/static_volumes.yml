---
# The storage of an HPCC Systems cluster on Azure, in four kinds.
- name: Bind claims to existing storage
  hosts: localhost
  gather_facts: false
  vars:
    hpcc_namespace: hpcc
    hpcc_account: hpccstorage
    hpcc_spill_gigabytes: 300

    static_volumes_namespace: "{{ hpcc_namespace }}"
    static_volumes_defaults:
      access_modes: [ReadWriteMany]
    static_volumes_volumes:
      # Azure Files shares. The class goes by the protocol.
      pv-azurefiles-dali:
        size: 100Gi
        storage_class: azurefile-csi-premium
        labels: &azurefiles {storage-tier: azurefiles}
        csi:
          driver: file.csi.azure.com
          volume_handle: "{{ hpcc_account }}-dali"
          volume_attributes: {storageAccount: "{{ hpcc_account }}", shareName: dali, protocol: nfs}
        claim:
          name: pvc-azurefiles-dali
          selector: {match_labels: *azurefiles}
      pv-azurefiles-sasha:
        size: 200Gi
        storage_class: hpcc-premium-zrs-file-share-sc
        labels: *azurefiles
        csi:
          driver: file.csi.azure.com
          volume_handle: "{{ hpcc_account }}-sasha"
          volume_attributes: {storageAccount: "{{ hpcc_account }}", shareName: sasha, protocol: smb}
        claim:
          name: pvc-azurefiles-sasha
          selector: {match_labels: *azurefiles}

      # A blob container, over NFS.
      pv-blob-data:
        size: 5Ti
        storage_class: blobnfs
        labels: &blobnfs {storage-tier: blobnfs}
        csi:
          driver: blob.csi.azure.com
          volume_handle: "{{ hpcc_account }}-data"
          volume_attributes: {storageAccount: "{{ hpcc_account }}", containerName: data, protocol: nfs}
        claim:
          name: pvc-blob-data
          selector: {match_labels: *blobnfs}

      # Spill space on the nodes. Ansible does not template a key, so `name` replaces it.
      spill:
        name: "{{ hpcc_namespace }}-pv-spill"
        size: "{{ hpcc_spill_gigabytes }}G"
        access_modes: [ReadWriteOnce]
        storage_class: spill
        labels: &spill {storage-tier: spill}
        host_path: {path: /mnt/spill}
        claim:
          name: "{{ hpcc_namespace }}-pvc-spill"
          selector: {match_labels: *spill}

      # Another subscription's data, read-only.
      pv-remote-archive:
        size: 1T
        access_modes: [ReadOnlyMany]
        storage_class: blobnfs
        labels: *blobnfs
        csi:
          driver: blob.csi.azure.com
          volume_handle: archivestorage-data
          volume_attributes: {storageAccount: archivestorage, containerName: data, protocol: nfs}
          read_only: true
        claim:
          name: pvc-remote-archive
          namespace: hpcc
          selector: {match_labels: *blobnfs}
  roles:
    - slipway.infra.static_volumes
