//! Ensures that there are enough schedulable nodes for the default routers. Each router needs its
//! own node, since it binds ports 80 and 443.

use serde_json::json;
use slipway_kubernetes::client::{Dynamic, Key, Object, Objects, Reader, Write};
use slipway_module::{Change, Failure, Step, fields::Difference};

use super::kinds;

/// With fewer nodes than routers, the ingress operator stays degraded.
const USUAL_ROUTERS: u64 = 2;
const MASTER_LABELS: [&str; 2] =
    ["node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"];

#[derive(Default)]
pub(crate) struct Routers {
    controllers: Objects<Dynamic>,
    schedulers: Objects<Dynamic>,
}

impl Routers {
    pub(crate) fn read(reader: &Reader) -> Result<Self, Failure> {
        if !reader.serves(kinds::INGRESS_CONTROLLER)? {
            return Ok(Self::default());
        }
        Ok(Self {
            controllers: reader.get_all_of(kinds::INGRESS_CONTROLLER, [&controller_key()])?,
            schedulers: reader.get_all_of(kinds::SCHEDULER, [&scheduler_key()])?,
        })
    }

    /// Makes the masters schedulable if there are too few workers for the routers.
    pub(crate) fn make_room(&self, workers: usize) -> Option<Step<Write>> {
        let routers = &self.controllers.get(&controller_key())?.body["spec"];
        let scheduler = self.schedulers.get(&scheduler_key())?;
        // Extra replicas or a nodePlacement are the user's choice, and do not justify changing the
        // masters.
        let needed = routers["replicas"].as_u64().unwrap_or(USUAL_ROUTERS).min(USUAL_ROUTERS);
        let is_short = routers["nodePlacement"].is_null() && (workers as u64) < needed;
        (is_short && scheduler.body["spec"]["mastersSchedulable"] != true).then(|| {
            let difference = Difference::in_place("masters_schedulable", json!(false), json!(true));
            Step::new(
                Change::update(scheduler.subject(), &[difference]),
                Write::patch(scheduler, json!({"spec": {"mastersSchedulable": true}})),
            )
        })
    }
}

pub(crate) fn is_worker(node: &Dynamic) -> bool {
    MASTER_LABELS.iter().all(|it| node.label(it).is_none())
}

fn controller_key() -> Key {
    Key::within("openshift-ingress-operator", "default")
}

fn scheduler_key() -> Key {
    Key::global("cluster")
}
