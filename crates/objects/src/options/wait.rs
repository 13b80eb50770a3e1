use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Document, Object, Reader},
    readiness::{self, AssessClaims, Condition},
};
use slipway_module::{Failure, Verdict};

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
#[expect(clippy::struct_field_names, reason = "they are the options' names")]
pub(crate) struct Wait {
    /// Whether to wait until each object is usable or deleted, even if nothing was changed.
    ///
    /// A workload must have rolled out, a Job must be complete, and a claim must be bound. Any other
    /// object must have its latest generation observed, and its `Ready` or `Available` condition
    /// true if it has one. A permanent failure ends the wait at once.
    pub(crate) wait: bool,
    /// The maximum time to wait, in seconds.
    wait_timeout: u32,
    /// Accepted, and has no effect: a wait watches for changes instead of polling.
    wait_sleep: u32,
    /// With `wait`, the condition to wait for instead of the usual rule.
    wait_condition: Option<WaitCondition>,
}

impl Default for Wait {
    fn default() -> Self {
        Self { wait: false, wait_timeout: 120, wait_sleep: 5, wait_condition: None }
    }
}

#[derive(Deserialize, JsonSchema)]
struct WaitCondition {
    /// The condition's type, such as `Ready`. Without it, the usual rule applies.
    r#type: Option<String>,
    /// The status that the condition must have.
    #[serde(default)]
    #[schemars(extend("x-synonyms" = {"yes": "True", "no": "False"}))]
    status: Status,
    /// The reason that the condition must have, if any.
    reason: Option<String>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Status {
    #[default]
    True,
    False,
    Unknown,
}

impl Wait {
    pub(crate) fn new(wait: bool, wait_timeout: u32) -> Self {
        Self { wait, wait_timeout, ..Self::default() }
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.wait_timeout.into())
    }

    pub(crate) fn has_condition(&self) -> bool {
        self.condition().is_some()
    }

    fn condition(&self) -> Option<(&str, &WaitCondition)> {
        let condition = self.wait_condition.as_ref().filter(|_| self.wait)?;
        Some((condition.r#type.as_deref()?, condition))
    }

    /// Returns a verdict for each object.
    pub(crate) fn assess(
        &self,
        reader: &Reader,
        objects: &[&Document],
        assess_claims: AssessClaims,
    ) -> Result<Vec<Verdict>, Failure> {
        let Some((kind, wanted)) = self.condition() else {
            return readiness::assess(reader, objects, assess_claims);
        };
        let is_met = |object: &Document| {
            Condition::of(object.json(), kind).is_some_and(|it| wanted.is_met_by(it))
        };
        let unmet: Vec<&Document> = objects.iter().copied().filter(|it| !is_met(it)).collect();
        let mut causes = readiness::assess(reader, &unmet, assess_claims)?.into_iter();
        let verdicts =
            objects.iter().map(|object| match (!is_met(object)).then(|| causes.next()).flatten() {
                Some(cause) => wanted.unmet(kind, object, &cause),
                None => Verdict::Done,
            });
        Ok(verdicts.collect())
    }
}

impl WaitCondition {
    fn is_met_by(&self, condition: Condition<'_>) -> bool {
        condition.status() == format!("{:?}", self.status)
            && self.reason.as_deref().is_none_or(|reason| reason == condition.reason())
    }

    /// `cause` is the verdict of the usual rule, which explains most unmet conditions.
    fn unmet(&self, kind: &str, object: &Document, cause: &Verdict) -> Verdict {
        let current = Condition::of(object.json(), kind).map(Condition::describe);
        let why = format!(
            "The {} does not have the condition {kind}: {:?}{}{}. {}",
            object.subject(),
            self.status,
            self.reason.as_ref().map(|it| format!(" with the reason {it}")).unwrap_or_default(),
            current.map(|it| format!(". Its {it}")).unwrap_or_default(),
            cause.reason().unwrap_or_default(),
        );
        let why = why.trim_end().to_owned();
        // A task may also wait for a failure, which must then not end the wait.
        let means_success =
            self.status == Status::True && matches!(kind, "Available" | "Complete" | "Ready");
        match cause {
            Verdict::Failed { grace, .. } if means_success => {
                Verdict::Failed { why, grace: *grace }
            }
            _ => Verdict::Pending(why),
        }
    }
}
