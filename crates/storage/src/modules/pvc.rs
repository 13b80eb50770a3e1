use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Key, Reader, Write},
    manage::{Plan, namespace::Namespaces},
    values::{Name, NamespaceName},
};
use slipway_module::{
    Aside, Changes, Failure, Listable, Module, OneOrList, Resource, State, Verdict, WaitPolicy,
};

use crate::{
    claim::{Claim, ClaimOptions, ClaimResult, Claims, is_usable},
    class::ClassReclaimPolicy,
    transfer::{self, ClaimTransferOptions, Transfer, Wait},
};

/// Manage PersistentVolumeClaims
///
/// Creates, expands and deletes one claim or a list of claims. Waits until each claim is bound at
/// its requested size, or deleted. If a claim cannot bind, the module reports the cause.
///
/// A change that cannot be made in place, such as a smaller size, is refused before anything is
/// written, unless `migrate` allows the module to copy the data to a new volume. A claim that this
/// module created and that never bound is recreated.
///
/// `migrate`, `restore`, `recover` and `moved_from` never delete a volume. If a run is interrupted,
/// the next run of the task finishes the work and starts the workloads that were stopped.
///
/// A claim of a `WaitForFirstConsumer` class stays Pending until a pod uses it. The task succeeds,
/// and its message explains this.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Pvc {
    #[serde(flatten)]
    claims: OneOrList<Options>,
    #[serde(flatten)]
    wait: Wait,
}

impl Listable for Options {
    type Name = Name;

    const LIST: &'static str = "claims";
    const ABOUT_NAME: &'static str = "The claim's name.";
    const ABOUT_LIST: &'static str = "A list of claims. An entry inherits each option that it \
        omits from the task. Dictionaries and lists are not merged.\n\nThe whole list is checked \
        before the first write. If one entry is refused, no claim is changed, except that \
        `reclaim_policy: Retain` is still applied.";
}

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The claim's namespace. Defaults to the namespace of the kubeconfig's context.
    namespace: Option<NamespaceName>,
    /// Create the namespace if it does not exist. If `claims` is empty, the task only creates the
    /// namespace. A namespace is never deleted.
    #[serde(default)]
    create_namespace: bool,
    #[serde(flatten)]
    claim: ClaimOptions,
    #[serde(flatten)]
    transfer: ClaimTransferOptions,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The claim, if `name` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pvc: Option<ClaimResult>,
    /// The claims in the order given, if `claims` was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    claims: Option<Vec<ClaimResult>>,
}

pub(super) struct Observed {
    /// One for each entry.
    keys: Vec<Key>,
    /// For the entries that may need one.
    transfers: BTreeMap<Key, Transfer>,
    claims: Claims,
    namespaces: Namespaces,
}

impl Pvc {
    fn keys(&self, reader: &Reader) -> Vec<Key> {
        let key = |(name, options): (&Name, &Options)| Key::within(options.namespace(reader), name);
        self.claims.iter().map(key).collect()
    }

    fn keyed<'a>(
        &'a self,
        keys: &'a [Key],
    ) -> impl Iterator<Item = (&'a Key, &'a ClaimOptions)> + Clone {
        keys.iter().zip(self.claims.options().map(|options| &options.claim))
    }
}

impl Options {
    fn namespace<'a>(&'a self, reader: &'a Reader) -> &'a str {
        self.namespace.as_deref().unwrap_or(reader.namespace())
    }

    /// Plans all that needs no transfer.
    fn plan(&self, key: &Key, claims: &Claims, transfer: Option<&Transfer>, plan: &mut Plan) {
        let Some(transfer) = transfer else { return claims.plan(key, &self.claim, plan) };
        let has_volume = claims.existing.get(key).is_some_and(is_usable);
        if transfer.is_settled() {
            claims.plan(key, &self.transfer.rest(key, &self.claim, claims), plan);
        } else if has_volume && !transfer.is_under_way() {
            // The new claim inherits these. `Delete` is only for the new volume.
            let reclaim_policy =
                self.claim.reclaim_policy.filter(|it| *it == ClassReclaimPolicy::Retain);
            let metadata = self.claim.metadata.clone();
            claims.plan(key, &ClaimOptions { reclaim_policy, metadata, ..<_>::default() }, plan);
        }
    }
}

impl Module for Pvc {
    const NAME: &'static str = "pvc";
    const EXAMPLES: &'static str = include_str!("pvc.yml");

    fn check(&self) -> Result<(), Failure> {
        let problems = self.claims.options().filter_map(|it| it.transfer.check(&it.claim).err());
        Failure::if_any(Vec::from_iter(problems.collect::<BTreeSet<_>>()))
    }
}

impl Resource for Pvc {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let keys = self.keys(reader);
        let claims = Claims::read(reader, self.keyed(&keys), self.wait.wait)?;

        let (mut namespaces, mut transfers) = (Namespaces::default(), BTreeMap::new());
        for (key, options) in keys.iter().zip(self.claims.options()) {
            let transfer = options.transfer.read(reader, key, &options.claim, &claims)?;
            transfers.extend(transfer.map(|transfer| (key.clone(), transfer)));
            if claims.is_to_create(key, &options.claim) {
                namespaces.need(options.namespace(reader), options.create_namespace);
            }
        }
        let task = &self.claims.of_task;
        if keys.is_empty() && task.create_namespace && task.claim.state == State::Present {
            namespaces.need(task.namespace(reader), true);
        }
        namespaces.read(reader)?;
        Ok(Observed { keys, transfers, claims, namespaces })
    }

    fn plan(&self, Observed { keys, transfers, claims, namespaces }: &Observed) -> Plan {
        let mut plan = Plan::default();
        // While workloads may be stopped, nothing about another entry may get in the way.
        if let Some(transfer) = transfers.values().find(|transfer| transfer.is_ours()) {
            transfer.plan(&mut plan);
            return plan;
        }
        plan.refuse_repeats(keys.iter().map(Key::subject::<Claim>));
        namespaces.plan(&mut plan);
        for (key, options) in keys.iter().zip(self.claims.options()) {
            options.plan(key, claims, transfers.get(key), &mut plan);
        }
        keys.iter().filter_map(|key| transfers.get(key)).for_each(|it| it.plan(&mut plan));
        plan
    }

    fn assess(&self, Observed { keys, claims, .. }: &Observed) -> Vec<Verdict> {
        let entries = keys.iter().zip(self.claims.options());
        let notes = entries.filter_map(|(key, it)| it.transfer.origin_note(key, claims));
        keys.iter().map(|key| claims.assess(key)).chain(notes.map(Verdict::DoneWithNote)).collect()
    }

    fn report(
        &self,
        Observed { keys, transfers, claims, .. }: &Observed,
        changes: &Changes,
    ) -> Output {
        let results = self.keyed(keys).map(|(key, options)| {
            let is_replaced = transfers.get(key).is_some_and(|transfer| !transfer.is_settled());
            claims.result_of_transfer(key, options, is_replaced, changes)
        });
        let (pvc, claims) = self.claims.either(results);
        Output { pvc, claims }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.policy(self.claims.options().any(|options| options.transfer.is_given()))
    }

    fn wind_back(&self, aside: &mut Aside<'_, Cluster>) -> Vec<String> {
        let keys = self.keys(aside.reader());
        let targets =
            keys.iter().zip(self.claims.options()).filter_map(|(key, it)| it.transfer.target(key));
        targets.flat_map(|target| transfer::wind_back(&target, aside)).collect()
    }
}
