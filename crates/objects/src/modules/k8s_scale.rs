use std::{cell::OnceCell, marker::PhantomData};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Cluster, Reader, Submission},
    readiness::ClaimReadiness,
};
use slipway_module::{Changes, Failure, Module, Plan, Resource, Verdict, WaitPolicy, merge, warn};

use crate::{
    batch::{Batch, Diff, Entry, Memory, Report, Tolerance},
    display::HiddenFields,
    intent::{Scaling, Skip},
    manifest::Manifest,
    options::{OtherConnection, Wait},
    selector,
    target::Target,
};

/// Set the number of replicas of a workload
///
/// Takes the options of `kubernetes.core.k8s_scale`, and returns the same results. Of a definition,
/// only the first object is used. Without a name, every object of the kind that matches
/// `label_selectors` and `namespace` is scaled.
///
/// Scaling down a StatefulSet that then deletes its claims causes a warning, also in check mode.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "")]
pub(super) struct K8sScale<C> {
    #[serde(flatten)]
    scaling: Scaling,
    #[serde(flatten)]
    manifest: Manifest,
    /// Label selectors, which must all match. They are ignored if a name is given.
    #[serde(default)]
    label_selectors: Vec<String>,
    /// Without a name, continue with the other objects when one cannot be scaled.
    #[serde(default)]
    continue_on_error: bool,
    #[serde(flatten)]
    waiting: Waiting,
    #[serde(flatten)]
    connection: OtherConnection,
    #[serde(skip)]
    wait: OnceCell<Wait>,
    #[serde(skip)]
    definitions: OnceCell<Result<&'static [serde_json::Value], Failure>>,
    #[serde(skip)]
    memory: Memory,
    #[serde(skip)]
    claims: PhantomData<C>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct Waiting {
    /// Whether to wait until the replicas are ready, even if nothing was changed. A Job is not waited
    /// for.
    wait: bool,
    /// The maximum time to wait, in seconds.
    wait_timeout: u32,
    /// Accepted, and has no effect: a wait watches for changes instead of polling.
    wait_sleep: u32,
}

impl Default for Waiting {
    fn default() -> Self {
        Self { wait: true, wait_timeout: 20, wait_sleep: 5 }
    }
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Output {
    /// The object, unless several were selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    /// With `wait`, the seconds that the task waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// With `--diff`, the fields that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Diff>,
    /// Why the object was not scaled, if `current_replicas` or `resource_version` did not match.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    /// If several objects were selected, an entry for each, with `changed` and the values above.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<Value>>,
    /// With `continue_on_error`, an entry with `error` for each object that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
}

impl<C: ClaimReadiness> Module for K8sScale<C> {
    const NAME: &'static str = "k8s_scale";
    const EXAMPLES: &'static str = include_str!("k8s_scale.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        let faults = [
            selector::parse("label_selectors", &self.label_selectors).err(),
            self.connection.check().err(),
        ];
        Failure::if_any(faults.into_iter().flatten().collect())
    }
}

impl<C: ClaimReadiness> Resource for K8sScale<C> {
    type Api = Cluster;
    type Output = Output;
    type Observed = Vec<Entry>;
    type Action = Submission;

    fn observe(&self, reader: &Reader) -> Result<Vec<Entry>, Failure> {
        self.batch().observe(reader, || self.targets(reader))
    }

    fn plan(&self, entries: &Vec<Entry>) -> Plan<Submission> {
        self.batch().plan(entries)
    }

    fn assess(&self, entries: &Vec<Entry>) -> Vec<Verdict> {
        Batch::verdicts(entries)
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.batch().wait_policy()
    }

    fn report(&self, entries: &Vec<Entry>, changes: &Changes) -> Output {
        let batch = self.batch();
        let reports: Vec<Report> =
            entries.iter().map(|entry| batch.report(entry, changes)).collect();
        if entries.len() <= 1 && reports.iter().all(|it| it.error.is_none()) {
            let mut output = reports
                .into_iter()
                .map(|it| Output { diff: it.empty_diff(), ..output_of(it) })
                .next()
                .unwrap_or_default();
            output.result.get_or_insert(json!({}));
            output.duration = output.duration.or(self.waiting.wait.then_some(0));
            return output;
        }
        let (mut results, mut errors) = (Vec::new(), Vec::new());
        for report in reports {
            if let Some(error) = &report.error {
                errors.push(json!({"error": error.msg, "failed": true}));
                continue;
            }
            let mut result = json!({"changed": report.changed});
            merge(&mut result, json!(output_of(report)));
            results.push(result);
        }
        Output { results: Some(results), errors, ..Output::default() }
    }
}

fn output_of(Report { result, duration, diff, skip, .. }: Report) -> Output {
    match skip {
        Some(Skip::Quietly(why) | Skip::WithWarning(why)) => {
            Output { warning: Some(why), ..Output::default() }
        }
        None => Output { result: Some(result), duration, diff, ..Output::default() },
    }
}

impl<C: ClaimReadiness> K8sScale<C> {
    fn batch(&self) -> Batch<'_> {
        let is_tolerant = self.continue_on_error && self.manifest.is_only_a_kind();
        Batch {
            intent: Box::new(self.scaling.clone()),
            wait: self.wait.get_or_init(|| Wait::new(self.waiting.wait, self.waiting.wait_timeout)),
            hidden: &HiddenFields::NONE,
            tolerance: if is_tolerant { Tolerance::All } else { Tolerance::None },
            memory: &self.memory,
            assess_claims: C::assess,
        }
    }

    fn targets(&self, reader: &Reader) -> Result<Vec<Target>, Failure> {
        let definitions =
            self.definitions.get_or_init(|| self.manifest.load(None, None)).clone()?;
        let first =
            definitions.get(..1).ok_or_else(|| Failure::new("The definition has no object."))?;
        let target = Target::all(reader, first)?.remove(0);
        if definitions.len() > 1 {
            warn(format!("Only the first object, {}, is scaled.", target.subject()));
        }
        if target.is_named {
            return Ok(vec![target]);
        }
        self.manifest.check_selection(&target.definition)?;
        if self.label_selectors.is_empty() && target.key.namespace.is_none() {
            return Err(Failure::new(
                "Give name, label_selectors or namespace, to say what to scale.",
            ));
        }
        target.matching(reader, selector::query(&self.label_selectors))
    }
}
