use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::managed_by_name;
use crate::{
    manage::Target,
    network::{NetworkOptions, NetworkSummary},
    values::Name,
    wait::Wait,
};

/// Manage networks in IBM Power Virtual Server
///
/// Creates, changes and deletes a private or a public network, and waits until it has its VLAN. With
/// only a name, it returns a network that exists.
///
/// It was checked against IBM's SDK and a stand-in, not against IBM Cloud.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PowerVsNetwork {
    /// The network's name, or the id of one that exists.
    name: Name,
    #[serde(flatten)]
    options: NetworkOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The network. Null with `state: absent`.
    network: Option<NetworkSummary>,
}

managed_by_name!(PowerVsNetwork, "powervs_network",
    entries: |task| [(&*task.name, &task.options)],
    report: |task, snapshot, _changes| Output {
        network: task.options.summary(&Target::of(&task.name, &task.options, snapshot)),
    }
);
