//! Kinds that are not built into Kubernetes, which are read as [`Raw`](super::Raw) JSON.

use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, Resource};

macro_rules! kinds {
    ($($name:ident: $scope:ty => $group:literal / $version:literal / $plural:literal, $kind:literal;)+) => {$(
        #[derive(Debug)]
        pub(crate) struct $name;

        impl Resource for $name {
            const API_VERSION: &'static str = concat!($group, "/", $version);
            const GROUP: &'static str = $group;
            const KIND: &'static str = $kind;
            const VERSION: &'static str = $version;
            const URL_PATH_SEGMENT: &'static str = $plural;
            type Scope = $scope;
        }
    )+};
}

kinds! {
    CalicoPolicy: NamespaceResourceScope =>
        "crd.projectcalico.org" / "v1" / "networkpolicies", "NetworkPolicy";
    CalicoPool: ClusterResourceScope =>
        "crd.projectcalico.org" / "v1" / "ippools", "IPPool";
    CiliumPolicy: NamespaceResourceScope =>
        "cilium.io" / "v2" / "ciliumnetworkpolicies", "CiliumNetworkPolicy";
    ClusterOperator: ClusterResourceScope =>
        "config.openshift.io" / "v1" / "clusteroperators", "ClusterOperator";
    ClusterVersion: ClusterResourceScope =>
        "config.openshift.io" / "v1" / "clusterversions", "ClusterVersion";
    IngressController: NamespaceResourceScope =>
        "operator.openshift.io" / "v1" / "ingresscontrollers", "IngressController";
    MachineConfig: ClusterResourceScope =>
        "machineconfiguration.openshift.io" / "v1" / "machineconfigs", "MachineConfig";
    MachineConfigPool: ClusterResourceScope =>
        "machineconfiguration.openshift.io" / "v1" / "machineconfigpools", "MachineConfigPool";
    Proxy: ClusterResourceScope =>
        "config.openshift.io" / "v1" / "proxies", "Proxy";
    Scheduler: ClusterResourceScope =>
        "config.openshift.io" / "v1" / "schedulers", "Scheduler";
    VolumeSnapshot: NamespaceResourceScope =>
        "snapshot.storage.k8s.io" / "v1" / "volumesnapshots", "VolumeSnapshot";
}
