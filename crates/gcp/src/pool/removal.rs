//! Deleting a node pool, without leaving its pods nowhere to go.

use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::{Change, fields::Difference};

use super::{
    PoolOptions, is_broken,
    messages::{RESPECTS_BUDGETS, Update},
};
use crate::{
    Step,
    gke::{Address, Found, trouble},
};

/// A pool of the task that stays, and so may be meant to take over the pods of one that goes.
pub(super) struct Successor {
    pub(super) address: Address,
    pub(super) has_steps: bool,
}

impl PoolOptions {
    pub(super) fn removal(
        &self,
        address: &Address,
        found: &Found,
        successors: &[Successor],
    ) -> Result<Vec<Step>, String> {
        if found.is_gone(address) {
            return Ok(Vec::new());
        }
        if let Some(broken) = broken_successor(address, found, successors) {
            return Err(format!(
                "Cannot delete {} yet, since its pods may have nowhere to go. {} Mend or delete that first.",
                address.subject(),
                trouble(&broken, found.at(&broken)),
            ));
        }
        let drain = self.drain_setting(address, found.at(address));
        Ok(drain.into_iter().chain([address.deletion()]).collect())
    }

    /// A pool in `ERROR` may take no update, and must stay deletable.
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

/// Steps that may mend a successor go before the deletion, which is judged again after them.
fn broken_successor(address: &Address, found: &Found, successors: &[Successor]) -> Option<Address> {
    if found.has_own_operation() {
        return None;
    }
    let listed: Vec<&Successor> =
        successors.iter().filter(|it| it.address.of_cluster() == address.of_cluster()).collect();
    if !listed.is_empty() {
        let broken =
            listed.into_iter().find(|it| !it.has_steps && is_broken(found.at(&it.address)));
        return broken.map(|it| it.address.clone());
    }
    // An earlier task may have made the successor. Then only the last pool that works is kept.
    let pools = found.cluster["nodePools"].items().iter();
    let mut others = pools.filter(|it| it["name"].as_str() != address.pool.as_deref());
    let is_last = !is_broken(found.at(address)) && others.clone().all(is_broken);
    others.next().filter(|_| is_last).map(|it| address.of_pool(it["name"].text()))
}
