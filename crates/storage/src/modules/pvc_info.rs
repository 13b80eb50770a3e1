use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Objects, Reader},
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, Module, Query};

use crate::claim::{Claim, ClaimInfo, RelatedObjects, RequiredReads};

/// Read PersistentVolumeClaims
///
/// Returns claims, with their reclaim policies and the pods and workloads that use them. For a
/// claim that is not bound, also returns the reason.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PvcInfo {
    /// Return only the claim with this name. The list is empty if it does not exist.
    name: Option<Name>,
    /// The namespace to search. Defaults to the namespace of the kubeconfig's context.
    namespace: Option<NamespaceName>,
    /// Search all namespaces, and ignore `namespace`.
    #[serde(default)]
    all_namespaces: bool,
    /// Return only claims whose labels match this selector, in kubectl's syntax:
    /// `app=shop,tier in (hot, warm)`. If a list is given, every selector in it must match.
    #[schemars(extend("x-aliases" = ["label_selectors"]))]
    label_selector: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The claims, sorted by namespace and name.
    claims: Vec<ClaimInfo>,
}

impl Module for PvcInfo {
    const NAME: &'static str = "pvc_info";
    const EXAMPLES: &'static str = include_str!("pvc_info.yml");
}

impl Query for PvcInfo {
    type Api = Cluster;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let namespace = self.namespace.as_deref().unwrap_or(reader.namespace());
        let claims: Objects<Claim> = reader.list(Filter {
            namespace: (!self.all_namespaces).then(|| namespace.to_owned()),
            name: self.name.as_deref().map(str::to_owned),
            labels: self.label_selector.as_ref().map(|terms| terms.join(",")),
            fields: None,
        })?;
        let related = RelatedObjects::read(reader, RequiredReads::to_describe(claims.iter()))?;
        Ok(Output { claims: claims.iter().map(|claim| ClaimInfo::of(claim, &related)).collect() })
    }
}
