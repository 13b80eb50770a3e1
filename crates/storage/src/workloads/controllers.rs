//! The controllers that can start pods. While a controller has no pod, only its template shows
//! that it needs a claim.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    ops::Range,
    rc::Rc,
};

use k8s_openapi::{
    api::{
        apps::v1::{DaemonSet, Deployment, ReplicaSet, StatefulSet},
        batch::v1::{CronJob, Job},
        core::v1::ReplicationController,
    },
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::client::{
    Filter, IfPermitted, Key, Kind, Object, ObjectMeta, Objects, Reader,
};
use slipway_module::Failure;

use super::PodSpec;

const KINDS: [Kind; 7] = [
    Kind::of::<StatefulSet>(),
    Kind::of::<Deployment>(),
    Kind::of::<ReplicaSet>(),
    Kind::of::<ReplicationController>(),
    Kind::of::<DaemonSet>(),
    Kind::of::<CronJob>(),
    Kind::of::<Job>(),
];

struct View(Kind, Fields);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    metadata: ObjectMeta,
    spec: Spec,
    status: Status,
}

impl Object for View {
    const KEEPS_LABELS: bool = false;
    const KEEPS_ANNOTATIONS: bool = false;

    fn decode(kind: Kind, json: &[u8]) -> serde_json::Result<Self> {
        Ok(Self(kind, serde_json::from_slice(json)?))
    }

    fn kind(&self) -> Kind {
        self.0
    }

    fn metadata(&self) -> &ObjectMeta {
        &self.1.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.1.metadata
    }
}

/// The union of the spec fields of all the kinds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    replicas: Option<u64>,
    suspend: bool,
    template: Template<PodSpec>,
    job_template: Option<Box<Template<Self>>>,
    volume_claim_templates: Vec<ClaimTemplate>,
    persistent_volume_claim_retention_policy: BTreeMap<String, String>,
    ordinals: Ordinals,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Template<S> {
    spec: S,
}

#[derive(Debug, Deserialize)]
struct ClaimTemplate {
    metadata: Named,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: u64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Status {
    conditions: Vec<Condition>,
}

#[derive(Debug, Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

/// A set of namespaces, or `None` for the whole cluster.
type Scope<'a> = Option<&'a BTreeSet<String>>;

fn read(reader: &Reader, kind: Kind, scope: Scope<'_>) -> Result<Option<Vec<Controller>>, Failure> {
    let listed: Objects<View> = match scope {
        Some(namespaces) => reader.list_of_in(kind, namespaces, None),
        None => reader.list_of(kind, Filter::default()),
    }
    .if_permitted()?;
    Ok(listed.is_known().then(|| listed.iter().filter_map(Controller::of).collect()))
}

#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct Workload {
    /// The workload's kind, such as `StatefulSet`.
    kind: &'static str,
    /// The workload's name.
    name: String,
    /// Whether it runs a pod with the claim, or will start one. False if it is scaled down or
    /// suspended.
    active: bool,
    /// Whether the claim comes from one of this StatefulSet's `volumeClaimTemplates`.
    pub(crate) from_template: bool,
}

/// A controller that has pods, will start some, or is stopped and can be started again.
#[derive(Debug)]
pub(crate) struct Controller {
    pub(crate) kind: &'static str,
    pub(crate) key: Key,
    pub(crate) pod: PodSpec,
    /// Whether scaling it down, or deleting it, deletes claims.
    pub(crate) deletes_claims: bool,
    is_stopped: bool,
    uid: Option<String>,
    owner_uid: Option<String>,
    claim_templates: Vec<String>,
    ordinals: Range<u64>,
}

impl Controller {
    fn of(view @ View(kind, object): &View) -> Option<Self> {
        let Spec { replicas, volume_claim_templates, ordinals, job_template, .. } = &object.spec;
        let has_ended = object.status.conditions.iter().any(|condition| {
            matches!(&*condition.r#type, "Complete" | "Failed") && condition.status == "True"
        });
        let mut owners = object.metadata.owner_references.iter().flatten();
        let owner = owners.find(|it| it.controller == Some(true));
        // A suspended CronJob counts as stopped. A suspended Job does not: it may just be queued.
        let is_stopped = *replicas == Some(0) || job_template.is_some() && object.spec.suspend;
        // A Deployment keeps the ReplicaSets of its earlier revisions.
        let is_history = is_stopped && owner.is_some_and(Controllers::covers);
        (!is_history && !has_ended && !view.is_terminating()).then(|| Self {
            kind: kind.name,
            key: view.key(),
            pod: job_template.as_ref().map_or(&object.spec, |job| &job.spec).template.spec.clone(),
            deletes_claims: object
                .spec
                .persistent_volume_claim_retention_policy
                .values()
                .any(|it| it == "Delete"),
            is_stopped,
            uid: object.metadata.uid.clone(),
            owner_uid: owner.map(|it| it.uid.clone()),
            claim_templates: volume_claim_templates
                .iter()
                .map(|it| it.metadata.name.clone())
                .collect(),
            ordinals: ordinals.start..ordinals.start + replicas.unwrap_or(1),
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Controllers {
    all: Vec<Rc<Controller>>,
    by_claim: HashMap<Key, Vec<Rc<Controller>>>,
    /// StatefulSets, keyed by the name of their claims without the ordinal.
    by_claim_prefix: HashMap<Key, Vec<Rc<Controller>>>,
}

impl Controllers {
    /// `None` if the account lacks permission to list any one of the kinds.
    pub(crate) fn read(reader: &Reader, scope: Scope<'_>) -> Result<Option<Self>, Failure> {
        let read_each = || KINDS.iter().map(|kind| read(reader, *kind, scope)).collect();
        let kinds: Option<Vec<_>> = reader.together::<Vec<_>>(read_each)?.into_iter().collect();
        Ok(kinds.map(|kinds| Self::new(kinds.into_iter().flatten())))
    }

    fn new(controllers: impl Iterator<Item = Controller>) -> Self {
        let mut index = Self { all: controllers.map(Rc::new).collect(), ..Self::default() };
        for controller in &index.all {
            let beside = |name: String| Key { name, ..controller.key.clone() };
            for claim in controller.pod.claim_names() {
                index
                    .by_claim
                    .entry(beside(claim.to_owned()))
                    .or_default()
                    .push(controller.clone());
            }
            for template in &controller.claim_templates {
                let prefix = beside(format!("{template}-{}", controller.key.name));
                index.by_claim_prefix.entry(prefix).or_default().push(controller.clone());
            }
        }
        index
    }

    /// Whether a pod's owner is one of the kinds in `KINDS`.
    pub(crate) fn covers(owner: &OwnerReference) -> bool {
        KINDS.iter().any(|kind| kind.api_version == owner.api_version && kind.name == owner.kind)
    }

    /// The controllers that have a pod with the claim, or will start one.
    pub(crate) fn of_claim(&self, claim: &Key) -> Vec<&Controller> {
        topmost(self.references(claim).filter_map(|(it, is_active)| is_active.then_some(it)))
    }

    /// Like `of_claim`, plus the controllers that would use the claim if they were scaled up or
    /// resumed.
    pub(crate) fn referring_to(&self, claim: &Key) -> Vec<Workload> {
        let active = self.of_claim(claim);
        let workloads =
            topmost(self.references(claim).map(|(it, _)| it)).into_iter().map(|it| Workload {
                kind: it.kind,
                name: it.key.name.clone(),
                active: active.iter().any(|other| other.uid == it.uid),
                from_template: !it.pod.claim_names().contains(claim.name.as_str()),
            });
        workloads.collect()
    }

    /// Each controller that refers to the claim, and whether it wants a pod with the claim now.
    fn references(&self, claim: &Key) -> impl Iterator<Item = (&Rc<Controller>, bool)> {
        let numbered = claim.name.rsplit_once('-').and_then(|(prefix, ordinal)| {
            let sets =
                self.by_claim_prefix.get(&Key { name: prefix.to_owned(), ..claim.clone() })?;
            let ordinal: u64 = ordinal.parse().ok()?;
            Some(sets.iter().map(move |set| (set, set.ordinals.contains(&ordinal))))
        });
        let named = self.by_claim.get(claim).into_iter().flatten().map(|it| (it, !it.is_stopped));
        named.chain(numbered.into_iter().flatten())
    }

    /// Leaves out stopped controllers.
    pub(crate) fn whose_pods(&self, test: impl Fn(&PodSpec) -> bool) -> Vec<&Controller> {
        topmost(self.all.iter().filter(|it| !it.is_stopped && test(&it.pod)))
    }
}

/// Drops controllers whose owner is also listed, such as a Deployment's ReplicaSets or a CronJob's
/// Jobs.
fn topmost<'a>(controllers: impl Iterator<Item = &'a Rc<Controller>>) -> Vec<&'a Controller> {
    let mut controllers: Vec<&Controller> = controllers.map(Rc::as_ref).collect();
    let uids: HashSet<&String> = controllers.iter().filter_map(|it| it.uid.as_ref()).collect();
    controllers.retain(|it| it.owner_uid.as_ref().is_none_or(|owner| !uids.contains(owner)));
    controllers
}
