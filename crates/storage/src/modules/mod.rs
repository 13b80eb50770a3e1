//! Each module's options and results. Their doc comments are the modules' documentation.

slipway_module::modules! {
    resource nfs_provisioner::NfsProvisioner;
    resource persistent_volume::PersistentVolume;
    resource pvc::Pvc;
    resource pvc_copy::PvcCopy;
    query pvc_info::PvcInfo;
    resource statefulset_storage::StatefulsetStorage;
    resource static_volumes::StaticVolumes;
    resource storage_class::StorageClass;
    query storage_info::StorageInfo;
    resource volume_snapshot::VolumeSnapshot;
    resource volume_snapshot_class::VolumeSnapshotClass;
}
