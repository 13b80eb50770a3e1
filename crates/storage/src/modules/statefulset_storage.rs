use std::{collections::BTreeSet, rc::Rc};

use k8s_openapi::api::apps::v1::StatefulSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Document, Key, Kind, Object, Objects, Reader, Write},
    json::items,
    manage::{ObjectSettings, Plan},
    values::{ClassName, Name, NamespaceName, Size},
};
use slipway_module::{
    Aside, Changes, Failure, Module, Resource, Verdict, WaitPolicy, fields::Settings, text,
};

use crate::{
    claim::{Claim, ClaimOptions, ClaimResult, ClaimSettings, Claims, MIGRATE_OPTION},
    transfer::{self, Goal, Migration, SetChange, Target, Transfer, TransferOptions, Wait},
    workloads::ordinal_in,
};

const KIND: Kind = Kind::of::<StatefulSet>();

/// Change the storage of a StatefulSet
///
/// Changes the size or the class of every claim of a StatefulSet, including those of replicas that
/// are scaled down, and of its claim template, so that new replicas match.
///
/// A template is immutable, so the StatefulSet is deleted without its pods and claims, and created
/// again. No pod restarts for that. Change the StatefulSet's manifest or chart too, or its next
/// apply is refused.
#[derive(Deserialize, JsonSchema)]
pub(super) struct StatefulsetStorage {
    /// The StatefulSet's name.
    name: Name,
    /// Its namespace. Defaults to the namespace of the kubeconfig's context.
    namespace: Option<NamespaceName>,
    /// The name of one of its `volumeClaimTemplates`. It can be omitted if there is only one.
    template: Option<Name>,
    /// The size of each claim. A claim that has grown beyond its template keeps its size, unless
    /// `migrate` is set.
    size: Option<Size>,
    /// The storage class of each claim. Changing it needs `migrate`.
    #[schemars(extend("x-aliases" = ["storage_class_name"]))]
    storage_class: Option<ClassName>,
    /// Make a change that is otherwise refused by copying each claim's data to a new volume, as
    /// `pvc` does. The StatefulSet stops once for all of its claims. The former volumes are kept.
    #[serde(default)]
    migrate: bool,
    #[serde(flatten)]
    options: TransferOptions,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The template. Null if the StatefulSet does not exist.
    template: Option<Template>,
    /// The template's claims, in the order of their replicas.
    claims: Vec<ClaimResult>,
}

#[derive(Serialize, JsonSchema)]
struct Template {
    /// The template's name.
    name: String,
    /// The size of a new replica's claim.
    size: Option<Size>,
    /// Its storage class. Null means the cluster's default class.
    storage_class: Option<ClassName>,
}

pub(super) struct Observed {
    key: Key,
    /// The template's name and settings, or why there is none.
    template: Result<(String, ClaimSettings), Obstacle>,
    wanted: ClaimOptions,
    keys: Vec<Key>,
    /// The claims that need a new volume.
    migrating: BTreeSet<Key>,
    claims: Claims,
    transfer: Transfer,
}

enum Obstacle {
    NoSet,
    NoTemplate(String),
}

impl StatefulsetStorage {
    fn key(&self, reader: &Reader) -> Key {
        Key::within(self.namespace.as_deref().unwrap_or(reader.namespace()), &self.name)
    }

    fn settings(&self) -> ClaimSettings {
        let (size, storage_class) = (self.size.clone(), self.storage_class.clone());
        ClaimSettings { size, storage_class, ..ClaimSettings::default() }
    }

    fn template_of(&self, set: Option<&Rc<Document>>) -> Result<(String, ClaimSettings), Obstacle> {
        let set = set.ok_or(Obstacle::NoSet)?;
        let templates = items(&set.json()["spec"]["volumeClaimTemplates"]).iter();
        let templates: Vec<Claim> =
            templates.filter_map(|it| Claim::deserialize(it).ok()).collect();
        let chosen = match (&self.template, &templates[..]) {
            (Some(name), _) => templates.iter().find(|template| template.name() == &**name),
            (None, [only]) => Some(only),
            (None, _) => None,
        };
        chosen.map(|it| (it.name().to_owned(), ClaimSettings::of(it))).ok_or_else(|| {
            Obstacle::NoTemplate(if templates.is_empty() {
                "it has no volumeClaimTemplates. Change its claims with pvc".to_owned()
            } else {
                format!("set template to {}", text::one_of(templates.iter().map(Object::name)))
            })
        })
    }
}

impl Module for StatefulsetStorage {
    const NAME: &'static str = "statefulset_storage";
    const EXAMPLES: &'static str = include_str!("statefulset_storage.yml");
}

impl Resource for StatefulsetStorage {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let key = self.key(reader);
        let sets: Objects<Document> = reader.get_all_of(KIND, [&key])?;
        let set = sets.get_shared(&key).filter(|set| !set.is_terminating());
        let template = self.template_of(set.as_ref());

        let all: Objects<Claim> = reader.list_in(&key.namespace.iter().cloned().collect(), None)?;
        let ordinal = |claim: &Key| ordinal_in(&key, &template.as_ref().ok()?.0, claim);
        let mut keys: Vec<Key> =
            all.iter().filter(|it| !it.is_terminating()).map(Object::key).collect();
        keys.retain(|claim| ordinal(claim).is_some());
        keys.sort_by_key(ordinal);

        let settings = self.settings();
        let shrinks = template.as_ref().is_ok_and(|(_, current)| settings.size < current.size);
        let size_is_minimum = !shrinks && !self.migrate;
        let wanted = ClaimOptions { settings, size_is_minimum, ..ClaimOptions::default() };
        let claims = Claims::read(reader, keys.iter().map(|key| (key, &wanted)), self.wait.wait)?;
        let needs_new_volume = |key: &&Key| self.migrate && claims.needs_new_volume(key, &wanted);
        let migrating: BTreeSet<Key> = keys.iter().filter(needs_new_volume).cloned().collect();

        let options = &self.options;
        let change =
            set.as_deref().zip(template.as_ref().ok()).map(|(set, (template, current))| {
                let migrations = (migrating.iter().filter_map(|key| claims.existing.get(key)))
                    .map(|claim| Migration { claim, wanted: &wanted, is_restore: false, options })
                    .collect();
                SetChange { set, template, current, wanted: &wanted.settings, migrations, options }
            });
        let goal = change.as_ref().filter(|it| it.is_needed()).map(|it| it as &dyn Goal);
        let transfer = Transfer::read(reader, Target::stateful_set(&key), goal)?;
        Ok(Observed { key, template, wanted, keys, migrating, claims, transfer })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        let Observed { key, template, wanted, keys, migrating, claims, transfer } = observed;
        let mut plan = Plan::default();
        let cannot = format!("Cannot change the storage of {}", KIND.subject(key));
        match template {
            _ if transfer.is_under_way() => {}
            Err(Obstacle::NoSet) => {
                plan.needs(format!("{cannot}: it does not exist. Create it, or correct the name."));
            }
            Err(Obstacle::NoTemplate(why)) => plan.refuse(format!("{cannot}: {why}.")),
            Ok(_) => plan.reword(
                |objection| {
                    objection
                        .replace(MIGRATE_OPTION, "migrate: true")
                        .replace(", or set size_is_minimum", "")
                },
                |plan| {
                    for key in keys.iter().filter(|key| !migrating.contains(key)) {
                        claims.plan(key, wanted, plan);
                    }
                },
            ),
        }
        transfer.plan(&mut plan);
        plan
    }

    fn assess(&self, Observed { keys, claims, .. }: &Observed) -> Vec<Verdict> {
        keys.iter().map(|key| claims.assess(key)).collect()
    }

    fn report(&self, observed: &Observed, changes: &Changes) -> Output {
        let Observed { key, template, wanted, keys, migrating, claims, .. } = observed;
        let template = template.as_ref().ok().map(|(name, current)| {
            let is_predicted = changes.predict(&KIND.subject(key));
            let ClaimSettings { size, storage_class, .. } =
                if is_predicted { current.updated(&wanted.settings) } else { current.clone() };
            Template { name: name.clone(), size, storage_class }
        });
        let result = |key| claims.result_of_transfer(key, wanted, migrating.contains(key), changes);
        Output { template, claims: keys.iter().map(result).collect() }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.policy(self.migrate)
    }

    fn wind_back(&self, aside: &mut Aside<'_, Cluster>) -> Vec<String> {
        transfer::wind_back(&Target::stateful_set(&self.key(aside.reader())), aside)
    }
}
