use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Key, Reader, Write},
    manage::{Plan, Wait, namespace::Namespaces},
    values::{Name, NamespaceName},
};
use slipway_module::{
    Changes, Failure, Listable, Module, OneOrList, Resource, State, Verdict, WaitPolicy,
};

use crate::claim::{Claim, ClaimOptions, ClaimResult, Claims};

/// Manage PersistentVolumeClaims
///
/// Creates, expands and deletes one claim or a list of claims. Waits until each claim is bound at
/// its requested size, or deleted. If a claim cannot bind, the module reports the cause.
///
/// A change that cannot be made in place, such as a smaller size, is refused before anything is
/// written. The exception is a claim that this module created and that never bound, which is
/// recreated.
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
    claims: Claims,
    namespaces: Namespaces,
}

impl Pvc {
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
}

impl Module for Pvc {
    const NAME: &'static str = "pvc";
    const EXAMPLES: &'static str = include_str!("pvc.yml");
}

impl Resource for Pvc {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let key = |(name, options): (&Name, &Options)| Key::within(options.namespace(reader), name);
        let keys: Vec<Key> = self.claims.iter().map(key).collect();
        let claims = Claims::read(reader, self.keyed(&keys), self.wait.wait)?;

        let mut namespaces = Namespaces::default();
        for (key, options) in keys.iter().zip(self.claims.options()) {
            if claims.is_to_create(key, &options.claim) {
                namespaces.need(options.namespace(reader), options.create_namespace);
            }
        }
        let task = &self.claims.of_task;
        if keys.is_empty() && task.create_namespace && task.claim.state == State::Present {
            namespaces.need(task.namespace(reader), true);
        }
        namespaces.read(reader)?;
        Ok(Observed { keys, claims, namespaces })
    }

    fn plan(&self, Observed { keys, claims, namespaces }: &Observed) -> Plan {
        let mut plan = Plan::default();
        plan.refuse_repeats(keys.iter().map(Key::subject::<Claim>));
        namespaces.plan(&mut plan);
        for (key, options) in self.keyed(keys) {
            claims.plan(key, options, &mut plan);
        }
        plan
    }

    fn assess(&self, Observed { keys, claims, .. }: &Observed) -> Vec<Verdict> {
        keys.iter().map(|key| claims.assess(key)).collect()
    }

    fn report(&self, Observed { keys, claims, .. }: &Observed, changes: &Changes) -> Output {
        let results = self.keyed(keys).map(|(key, options)| claims.result(key, options, changes));
        let (pvc, claims) = self.claims.either(results);
        Output { pvc, claims }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.into()
    }
}
