use schemars::JsonSchema;
use serde_json::{Map, Value};
use slipway_module::State;

use crate::{manage::Wait, values::NamespaceName};

/// Bind claims to existing storage
///
/// From one map of volumes, makes the namespace, then the volumes, each reserved for its claim,
/// then the claims, and waits until all are Bound.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "the role's tasks read these variables, and Rust only declares them")]
pub(super) struct StaticVolumes {
    /// The volumes by name. Each value holds options of the `persistent_volume` module. A `name`
    /// there replaces the key, which Ansible does not template.
    ///
    /// An entry with `state: absent` is deleted, with its claim.
    ///
    /// Its `claim` may be the claim's name, or hold its `name` (the volume's if omitted), its `namespace`, and any
    /// other option of the `pvc` module. A new claim takes its size, class and modes from the
    /// volume unless they are given there.
    #[schemars(extend("x-role-only" = true))]
    volumes: Map<String, Value>,
    /// Options for every volume. An entry of `static_volumes_volumes` is merged over them, key by
    /// key at every depth.
    #[serde(default)]
    #[schemars(extend("x-role-only" = true))]
    defaults: Map<String, Value>,
    /// The namespace of the claims that name none. It is created if it is missing.
    #[schemars(extend("x-role-only" = true))]
    namespace: NamespaceName,
    /// `absent` deletes the claims and then the volumes, and keeps the namespace. The data stays
    /// unless a volume's `reclaim_policy` says otherwise.
    #[serde(default)]
    #[schemars(extend("x-role-only" = true))]
    state: State,
    #[serde(flatten)]
    wait: Wait,
}
