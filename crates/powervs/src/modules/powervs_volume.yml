- name: Create a volume, or expand it to 300 GiB
  slipway.infra.powervs_volume:
    name: shop-nfs
    size: 300
    disk_type: tier3
  register: nfs

- name: Create several volumes in parallel
  slipway.infra.powervs_volume:
    size: 100
    volumes:
      - name: worker-0-data
      - name: worker-1-data
