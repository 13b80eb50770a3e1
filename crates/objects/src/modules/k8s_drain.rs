use std::{cell::OnceCell, collections::HashSet, rc::Rc, time::Duration};

use k8s_openapi::api::core::v1::Node;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_kubernetes::{
    client::{
        Cluster, Document, Filter, Key, Kind, Object, Objects, PatchType, Pod, Reader, Submission,
        Typed, Verb, field_equals,
    },
    manage::still_terminating,
    values::Name,
};
use slipway_module::{
    Change, Changes, Failure, Module, Plan, Resource, Step, Verdict, WaitPolicy, fields::Difference,
};

use crate::{
    drain::{DrainOptions, Triage},
    options::OtherConnection,
    selector,
};

const NODE: Kind = Kind::of::<Node>().called("node");
/// The pods' submissions have the tags after it.
const NODE_TAG: usize = 0;
const BUDGET_TIMEOUT: u32 = 120;

/// Cordon, drain or uncordon a node
///
/// Takes the options of `kubernetes.core.k8s_drain`, and returns the same result. If any pod may not
/// be evicted, the task fails before it cordons the node. An eviction that a disruption budget
/// forbids is retried until the timeout.
#[derive(Deserialize, JsonSchema)]
pub(super) struct K8sDrain {
    /// The node's name.
    name: Name,
    /// `cordon` keeps new pods off the node, `drain` also evicts its pods, and `uncordon` lets pods be
    /// scheduled on it again.
    #[serde(default)]
    state: State,
    /// Evict only the pods that match all of these label selectors.
    #[schemars(extend("x-aliases" = ["label_selectors"]))]
    pod_selectors: Option<Vec<String>>,
    /// How to evict the pods.
    delete_options: Option<DrainOptions>,
    #[serde(flatten)]
    connection: OtherConnection,
    /// The pods as they were once the node was cordoned. A pod that tolerates the cordon would be
    /// evicted for ever if its replacements counted too.
    #[serde(skip)]
    cordoned_pods: OnceCell<Rc<Triage>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Cordon,
    #[default]
    Drain,
    Uncordon,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The node's state and the number of pods that were evicted, as a sentence.
    result: String,
}

#[derive(Default)]
pub(super) struct Observed {
    node: Option<Rc<Document>>,
    triage: Rc<Triage>,
    /// The leaving pods that still exist, with their tags.
    remaining: Vec<(usize, Rc<Document>)>,
    /// The tags of the evictions that the server has accepted.
    accepted: HashSet<usize>,
}

impl Module for K8sDrain {
    const NAME: &'static str = "k8s_drain";
    const EXAMPLES: &'static str = include_str!("k8s_drain.yml");

    fn check(&self) -> Result<(), Failure> {
        let faults = [
            selector::parse("pod_selectors", self.selectors()).err(),
            self.connection.check().err(),
        ];
        Failure::if_any(faults.into_iter().flatten().collect())
    }
}

impl Resource for K8sDrain {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Submission;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let key = Key::global(&self.name);
        let node = reader.get_all_of::<Document>(NODE, [&key])?.get_shared(&key);
        let Some(stored) = node.as_deref().filter(|_| self.state == State::Drain) else {
            return Ok(Observed { node, ..Observed::default() });
        };
        let fields = Some(field_equals("spec.nodeName", &self.name));
        let filter =
            Filter { fields, labels: selector::query(self.selectors()), ..Filter::default() };
        let pods: Objects<Document> = reader.list_of(Pod::KIND, filter)?;
        let triage = || Rc::new(self.options().triage(&self.name, pods.shared()));
        let triage = if is_cordoned(stored) {
            self.cordoned_pods.get_or_init(triage).clone()
        } else {
            triage()
        };
        let remaining = (NODE_TAG + 1..).zip(&triage.leaving).filter_map(|(tag, pod)| {
            Some((tag, pods.get_shared(&pod.key()).filter(|it| it.uid() == pod.uid())?))
        });
        let receipts = reader.receipts();
        let accepted = receipts.iter().filter(|it| it.answer.is_some()).map(|it| it.submission.tag);
        // No event on these pods says that a budget allows an eviction again.
        reader.keep_observing();
        Ok(Observed { remaining: remaining.collect(), accepted: accepted.collect(), node, triage })
    }

    fn plan(&self, observed: &Observed) -> Plan<Submission> {
        let mut plan = Plan::default();
        let Some(node) = &observed.node else {
            plan.needs(format!("The node {} does not exist. Check its name.", self.name));
            return plan;
        };
        observed.triage.refusals.iter().for_each(|it| plan.needs(it.clone()));
        observed.triage.warnings.iter().for_each(|it| plan.warn(it.clone()));
        let cordons = self.state != State::Uncordon;
        if is_cordoned(node) != cordons {
            let difference = Difference::in_place("unschedulable", json!(!cordons), json!(cordons));
            let patch = json!({"spec": {"unschedulable": cordons}});
            let submission = Submission::to(NODE_TAG, node, Verb::Patch(PatchType::Merge), patch);
            plan.push(Step::new(Change::update(node.subject(), &[difference]), submission));
            plan.next_stage();
        }
        let options = self.options();
        let verb = if options.disable_eviction { Verb::Delete } else { Verb::Evict };
        for (tag, pod) in &observed.remaining {
            if !pod.is_terminating() && !observed.accepted.contains(tag) {
                let body = json!({"gracePeriodSeconds": options.terminate_grace_period.filter(|it| *it > 0)});
                let submission = Submission::to(*tag, pod, verb.clone(), body);
                plan.push(Step::new(Change::deletion(pod.subject()), submission));
            }
        }
        plan
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        observed
            .remaining
            .iter()
            .map(|(_, pod)| Verdict::Pending(still_terminating(&**pod)))
            .collect()
    }

    fn report(&self, observed: &Observed, changes: &Changes) -> Output {
        let already =
            if changes.touch(&NODE.subject(&Key::global(&self.name))) { "" } else { "already " };
        let state = if self.state == State::Uncordon { "schedulable" } else { "unschedulable" };
        let evicted =
            observed.triage.leaving.iter().filter(|pod| changes.touch(&pod.subject())).count();
        let pods = if evicted > 0 {
            format!(" {evicted} Pod(s) deleted from node.")
        } else {
            String::new()
        };
        Output { result: format!("node {} {already}marked {state}.{pods}", self.name) }
    }

    fn wait_policy(&self) -> WaitPolicy {
        let given = self.options().wait_timeout;
        let seconds = given.map_or(BUDGET_TIMEOUT, |it| if it == 0 { u32::MAX } else { it });
        WaitPolicy { until_usable: given.is_some(), timeout: Duration::from_secs(seconds.into()) }
    }
}

impl K8sDrain {
    fn options(&self) -> DrainOptions {
        self.delete_options.unwrap_or_default()
    }

    fn selectors(&self) -> &[String] {
        self.pod_selectors.as_deref().unwrap_or_default()
    }
}

fn is_cordoned(node: &Document) -> bool {
    node.json()["spec"]["unschedulable"] == true
}
