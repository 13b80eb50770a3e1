use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use slipway_kubernetes::{
    client::{Cluster, Reader, Submission},
    readiness::ClaimReadiness,
};
use slipway_module::{Changes, Failure, Module, Plan, Resource, Verdict, WaitPolicy};

use crate::{
    batch::{Batch, Diff, Entry, Memory, Progress, Tolerance},
    display::HiddenFields,
    intent::JsonPatch,
    options::{ApiVersion, OtherConnection, Wait},
    target::Target,
};

/// Apply a JSON patch to a Kubernetes object
///
/// Takes the options of `kubernetes.core.k8s_json_patch`, and returns the same results. The patch
/// is applied at most once in a run, and only if it changes the object. An operation that appends to
/// a list does so at every run.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "")]
pub(super) struct K8sJsonPatch<C> {
    /// The kind. Its plural or a short name also works.
    kind: String,
    #[serde(flatten)]
    version: ApiVersion,
    /// The object's name.
    name: String,
    /// The object's namespace, if its kind has namespaces.
    namespace: Option<String>,
    /// The operations, as in RFC 6902. Each has `op` and `path`, and `value` or `from`.
    patch: Vec<Map<String, Value>>,
    #[serde(flatten)]
    hidden: HiddenFields,
    #[serde(flatten)]
    wait: Wait,
    #[serde(flatten)]
    connection: OtherConnection,
    #[serde(skip)]
    memory: Memory,
    #[serde(skip)]
    claims: PhantomData<C>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The patched object. A Secret's values are masked.
    result: Value,
    /// With `wait`, the seconds that the task waited.
    #[serde(skip_serializing_if = "Option::is_none")]
    duration: Option<u64>,
    /// With `--diff`, the fields that changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<Diff>,
}

impl<C: ClaimReadiness> Module for K8sJsonPatch<C> {
    const NAME: &'static str = "k8s_json_patch";
    const EXAMPLES: &'static str = include_str!("k8s_json_patch.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        let faults = [JsonPatch(&self.patch).check().err(), self.connection.check().err()];
        Failure::if_any(faults.into_iter().flatten().collect())
    }
}

impl<C: ClaimReadiness> Resource for K8sJsonPatch<C> {
    type Api = Cluster;
    type Output = Output;
    type Observed = Vec<Entry>;
    type Action = Submission;

    fn observe(&self, reader: &Reader) -> Result<Vec<Entry>, Failure> {
        let target = || {
            Target::one(
                reader,
                &self.version,
                &self.kind,
                Some(&self.name),
                self.namespace.as_deref(),
            )
        };
        let mut entries = self.batch().observe(reader, || Ok(vec![target()?]))?;
        for entry in entries
            .iter_mut()
            .filter(|it| matches!(&it.progress, Progress::Refused(it) if it.code.is_some()))
        {
            let stored = entry.stored.as_ref();
            if let Some(cause) =
                stored.and_then(|it| JsonPatch(&self.patch).inapplicable(reader, it))
            {
                entry.refuse(format!("Cannot change {}: {cause}.", entry.target.subject()));
            }
        }
        Ok(entries)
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
        let report = self.batch().report(&entries[0], changes);
        Output { diff: report.empty_diff(), result: report.result, duration: report.duration }
    }
}

impl<C: ClaimReadiness> K8sJsonPatch<C> {
    fn batch(&self) -> Batch<'_> {
        Batch {
            intent: Box::new(JsonPatch(&self.patch)),
            wait: &self.wait,
            hidden: &self.hidden,
            tolerance: Tolerance::None,
            memory: &self.memory,
            assess_claims: C::assess,
        }
    }
}
