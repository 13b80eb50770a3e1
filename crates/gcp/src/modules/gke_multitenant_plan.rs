use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slipway_module::{Failure, Module, Query};

use crate::{
    Plan,
    gke::{Address, ObservedClusters},
    google::{Google, Reader},
    role::{Fleet, FleetOptions, Planned},
    wait::Wait,
};

/// Compute the task options for the role gke_multitenant
///
/// Merges the role's variables into arguments for its modules. A cluster that `gke_cluster` would
/// refuse is refused here, before the project is changed. This module is internal to the role, and
/// may change in any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct GkeMultitenantPlan {
    #[serde(flatten)]
    options: FleetOptions,
    // Unused, but accepted because the group's other modules take these options and
    // `module_defaults` may set them.
    #[serde(flatten)]
    _wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Output {
    /// The arguments of `gcp_project`.
    project: Map<String, Value>,
    /// The entries for `gke_cluster`.
    clusters: Vec<Map<String, Value>>,
    /// The entries for `gke_node_pool`.
    node_pools: Vec<Map<String, Value>>,
}

impl Module for GkeMultitenantPlan {
    const NAME: &'static str = "gke_multitenant_plan";
    const EXAMPLES: &'static str = include_str!("gke_multitenant_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        self.options.fleet().map(drop)
    }
}

impl Query for GkeMultitenantPlan {
    type Api = Google;
    type Output = Output;

    fn observe(&self, reader: &Reader) -> Result<Output, Failure> {
        let Fleet { project, clusters, pools } = self.options.fleet()?;
        let addresses = clusters.iter().map(|Planned { entry, .. }| {
            let (project, location) =
                (entry.options.project.as_ref(), entry.options.location.as_ref());
            Address::new(reader, project, location, &entry.name)
        });
        let addresses = addresses.collect::<Result<Vec<_>, _>>()?;
        // Ignore read errors: the role's project task, which runs next, may fix their cause.
        if let Ok(observed_clusters) = ObservedClusters::read(reader, &addresses) {
            let refusals = clusters.iter().zip(&addresses).filter_map(|(it, address)| {
                let observed = observed_clusters.of(address);
                let steps = it.entry.options.steps(address, observed, true, &mut Plan::default());
                steps.err().map(|refusal| format!("{}: {refusal}", it.path))
            });
            Failure::if_any(refusals.collect())?;
        }
        Ok(Output {
            project,
            clusters: clusters.into_iter().map(|it| it.options).collect(),
            node_pools: pools.into_iter().map(|it| it.options).collect(),
        })
    }
}
