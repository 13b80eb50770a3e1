use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slipway_kubernetes::{
    client::{Cluster, Reader, Write},
    manage::{Plan, Wait},
    values::NamespaceName,
};
use slipway_module::{Changes, Failure, Module, Resource, State, Verdict, WaitPolicy};

use crate::{
    claim::ClaimResult,
    static_volumes::{Entry, Pair, Pairs},
    volume::VolumeSummary,
};

/// Bind claims to existing storage
///
/// Takes a map of volumes. Creates the namespace, then the volumes, each reserved for its claim,
/// and then the claims. Waits until all of them are Bound.
///
/// The whole map is checked before the first write. If one entry is refused, nothing is changed,
/// except that `reclaim_policy: Retain` is still applied.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct StaticVolumes {
    /// The volumes, keyed by name. Each value holds options of the `persistent_volume` module. A
    /// `name` in the value overrides the key, which is useful because Ansible does not template
    /// keys.
    ///
    /// For an entry with `state: absent`, the volume and its claim are deleted.
    ///
    /// An entry's `claim` is either the claim's name or a dictionary. The dictionary can hold
    /// `name` (by default the volume's name), `namespace`, and any other option of the `pvc`
    /// module. A new claim takes its size, class and modes from the volume unless the dictionary
    /// sets them.
    #[schemars(with = "BTreeMap<String, Entry>", extend("x-merged-over" = "defaults"))]
    volumes: IndexMap<String, Entry>,
    /// Default options for every volume. Each entry is merged over them recursively.
    #[serde(default)]
    #[expect(dead_code, reason = "the value is merged into the entries before they are read")]
    defaults: Map<String, Value>,
    /// The namespace for claims that do not set their own. It is created if it is missing.
    namespace: NamespaceName,
    /// `absent` deletes the claims and then the volumes, and keeps the namespace. The data is kept
    /// unless a volume's reclaim policy erases it.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Output {
    /// The claims of the entries that are not absent, in the order given.
    claims: Vec<ClaimResult>,
    /// The volumes of all the entries, in the order given.
    volumes: Vec<VolumeSummary>,
}

impl Module for StaticVolumes {
    const NAME: &'static str = "static_volumes";
    const EXAMPLES: &'static str = include_str!("static_volumes.yml");
}

impl Resource for StaticVolumes {
    type Api = Cluster;
    type Output = Output;
    type Observed = Pairs;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Pairs, Failure> {
        let pair =
            |(key, entry): (&String, &Entry)| Pair::new(key, entry, &self.namespace, self.state);
        let pairs = self.volumes.iter().map(pair).collect::<Result<_, _>>()?;
        let namespace = Some(&self.namespace).filter(|_| self.state == State::Present);
        Pairs::read(reader, pairs, namespace, self.wait.wait)
    }

    fn plan(&self, pairs: &Pairs) -> Plan {
        pairs.plan()
    }

    fn assess(&self, pairs: &Pairs) -> Vec<Verdict> {
        pairs.assess()
    }

    fn report(&self, pairs: &Pairs, changes: &Changes) -> Output {
        Output { claims: pairs.claim_results(changes), volumes: pairs.volume_summaries(changes) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
