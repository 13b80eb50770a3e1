use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Object, Objects, Reader},
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, Module, Query};

use crate::claim::{self, Claim, ClaimSettings, ClaimSummary, Needs, Surroundings};

/// Read PersistentVolumeClaims
///
/// Returns claims with the pods that use them and, for each that is not bound, the reason.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PvcInfo {
    /// Only the claim of this name. The list is empty if there is none.
    name: Option<Name>,
    /// The namespace to look in. When omitted, that of the kubeconfig's context.
    namespace: Option<NamespaceName>,
    /// Look in every namespace, whatever `namespace` says.
    #[serde(default)]
    all_namespaces: bool,
    /// Only the claims whose labels match, written as for kubectl: `app=shop,tier in (hot, warm)`.
    /// All the terms of a list must hold.
    #[schemars(extend("x-aliases" = ["label_selectors"]))]
    label_selector: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The claims, by namespace and name.
    claims: Vec<Found>,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    #[serde(flatten)]
    summary: ClaimSummary,
    /// Its labels.
    labels: BTreeMap<String, String>,
    /// The names of the pods that use it. Null if the account may not list pods.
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
        let mut needs = Needs::default();
        for claim in claims.iter() {
            needs.users_of(&claim.key());
            needs.to_explain.push(claim);
        }
        let around = Surroundings::read(reader, needs)?;

        let found = claims.iter().map(|claim| {
            let mut summary = ClaimSummary::of(claim, &ClaimSettings::default());
            summary.reason = claim::readiness(claim, &around).reason().map(str::to_owned);
            let users = around.users(&claim.key());
            Found {
                summary,
                labels: claim.metadata.labels.clone().unwrap_or_default(),
                used_by: users.map(|pods| pods.iter().map(|pod| pod.name().to_owned()).collect()),
            }
        });
        Ok(Output { claims: found.collect() })
    }
}
