- name: Bind a claim to each of two exports
  slipway.infra.static_volumes:
    namespace: shop
    defaults:
      access_modes: [ReadWriteMany]
      nfs: {server: files.example.com}
    volumes:
      archive:
        size: 1Ti
        nfs: {path: /exports/archive}
      media:
        size: 200Gi
        nfs: {path: /exports/media}
        claim: uploads

- name: Move the claim uploads to another export, and keep the old one's files
  slipway.infra.static_volumes:
    namespace: shop
    volumes:
      media:
        state: absent
        reclaim_policy: Retain
        claim: uploads
      media-2:
        size: 500Gi
        nfs: {server: files.example.com, path: /exports/media-2}
        claim: uploads
