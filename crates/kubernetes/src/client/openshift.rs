//! OpenShift's kinds, which are read as [`Raw`](super::Raw) JSON.

use k8s_openapi::{ClusterResourceScope, Resource};

macro_rules! config_kinds {
    ($($kind:ident => $plural:literal,)+) => {$(
        #[derive(Debug)]
        pub(crate) struct $kind;

        impl Resource for $kind {
            const API_VERSION: &'static str = "config.openshift.io/v1";
            const GROUP: &'static str = "config.openshift.io";
            const KIND: &'static str = stringify!($kind);
            const VERSION: &'static str = "v1";
            const URL_PATH_SEGMENT: &'static str = $plural;
            type Scope = ClusterResourceScope;
        }
    )+};
}

config_kinds! {
    ClusterOperator => "clusteroperators",
    ClusterVersion => "clusterversions",
}
