use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Object, Objects, Reader},
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, Module, Query};

use crate::claim::{self, Claim, ClaimSettings, ClaimSummary, RelatedObjects, RequiredReads};

/// Read PersistentVolumeClaims
///
/// Returns claims and the pods that use them. For a claim that is not bound, also returns the
/// reason.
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

#[derive(Serialize, JsonSchema)]
struct ClaimInfo {
    #[serde(flatten)]
    summary: ClaimSummary,
    /// The claim's labels.
    labels: BTreeMap<String, String>,
    /// The names of the pods that use the claim. Null if the account may not list pods.
    used_by: Option<Vec<String>>,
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
        let mut reads = RequiredReads::default();
        for claim in claims.iter() {
            reads.add_users_of(&claim.key());
            reads.to_explain.push(claim);
        }
        let related = RelatedObjects::read(reader, reads)?;

        let infos = claims.iter().map(|claim| {
            let mut summary = ClaimSummary::of(claim, &ClaimSettings::default());
            summary.reason = claim::readiness(claim, &related).reason().map(str::to_owned);
            let users = related.users(&claim.key());
            ClaimInfo {
                summary,
                labels: claim.metadata.labels.clone().unwrap_or_default(),
                used_by: users.map(|pods| pods.iter().map(|pod| pod.name().to_owned()).collect()),
            }
        });
        Ok(Output { claims: infos.collect() })
    }
}
