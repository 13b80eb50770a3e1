//! Deletes a node pool, unless its pods would have nowhere to run.

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::{Change, fields::Difference};

use super::{
    PoolOptions, is_broken,
    messages::{RESPECTS_BUDGETS, Update},
};
use crate::{
    Step,
    gke::{Address, ObservedCluster, describe_problem},
};

/// A pool that the task keeps, and that may be meant to take over the pods of a deleted pool.
pub(super) struct Successor {
    pub(super) address: Address,
    pub(super) has_steps: bool,
}

impl PoolOptions {
    pub(super) fn removal(
        &self,
        address: &Address,
        observed: &ObservedCluster,
        successors: &[Successor],
    ) -> Result<Vec<Step>, String> {
        if observed.is_gone(address) {
            return Ok(Vec::new());
        }
        if let Some(broken) = broken_successor(address, observed, successors) {
            return Err(format!(
                "Cannot delete {} yet, since its pods may have nowhere to go. {} Fix or delete \
                 that pool first.",
                address.subject(),
                describe_problem(&broken, observed.at(&broken)),
            ));
        }
        let drain = self.drain_setting(address, observed.at(address));
        Ok(drain.into_iter().chain([address.deletion()]).collect())
    }

    /// Updates the drain setting before the deletion. A pool in `ERROR` is skipped, because it may
    /// reject updates and must remain deletable.
    fn drain_setting(&self, address: &Address, pool: &Value) -> Option<Step> {
        const OPTION: &str = "respect_disruption_budgets";
        let mut config = pool["nodeDrainConfig"].clone();
        let (current, wanted) = (config[RESPECTS_BUDGETS] == true, self.respect_disruption_budgets);
        (current != wanted && pool["status"] != "ERROR").then(|| {
            config[RESPECTS_BUDGETS] = wanted.into();
            let (verb, body) = Update::Field("nodeDrainConfig").request(pool, config);
            let difference = Difference::in_place(OPTION, json!(current), json!(wanted));
            let change = Change::update(address.subject(), &[difference]);
            Step::new(change, address.update(OPTION, verb, body))
        })
    }
}

/// Finds a broken pool that blocks the deletion. A successor with pending steps does not count:
/// those steps may fix it and run first, and the deletion is checked again afterwards.
fn broken_successor(
    address: &Address,
    observed: &ObservedCluster,
    successors: &[Successor],
) -> Option<Address> {
    if observed.has_own_operation() {
        return None;
    }
    let listed: Vec<&Successor> =
        successors.iter().filter(|it| it.address.of_cluster() == address.of_cluster()).collect();
    if !listed.is_empty() {
        let broken =
            listed.into_iter().find(|it| !it.has_steps && is_broken(observed.at(&it.address)));
        return broken.map(|it| it.address.clone());
    }
    // The task lists no successor, but an earlier task may have created one. Protect only the
    // cluster's last working pool.
    let pools = observed.cluster["nodePools"].items().iter();
    let mut others = pools.filter(|it| it["name"].as_str() != address.pool.as_deref());
    let is_last = !is_broken(observed.at(address)) && others.clone().all(is_broken);
    others.next().filter(|_| is_last).map(|it| address.of_pool(it["name"].text()))
}
