//! A node's taint, which is written `key=value:NoSchedule`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_cloud::Lenient;
use slipway_module::checked_string;

/// Each effect in Kubernetes' spelling and in GKE's.
const EFFECTS: [(&str, &str); 3] = [
    ("NoSchedule", "NO_SCHEDULE"),
    ("PreferNoSchedule", "PREFER_NO_SCHEDULE"),
    ("NoExecute", "NO_EXECUTE"),
];
/// The keys of the taints that GKE adds for Arm, Windows, a sandbox or an accelerator.
const SET_BY_GKE: [&str; 5] = [
    "kubernetes.io/arch",
    "node.kubernetes.io/os",
    "sandbox.gke.io/runtime",
    "nvidia.com/gpu",
    "google.com/tpu",
];

checked_string!(
    TaintText,
    "taint",
    |text| Taint::parse(text).is_some(),
    "Write key=value:EFFECT or key:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute."
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "TaintText", into = "String")]
pub(crate) struct Taint {
    key: String,
    value: String,
    /// The effect in GKE's spelling.
    effect: String,
}

impl Taint {
    fn parse(text: &str) -> Option<Self> {
        let (pair, effect) = text.rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let effect = effect.replace('_', "");
        let (_, effect) = EFFECTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&effect))?;
        let is_made_of = |text: &str, marks: &str| {
            text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        };
        (!key.is_empty() && is_made_of(key, "-_./") && is_made_of(value, "-_.")).then(|| Self {
            key: key.into(),
            value: value.into(),
            effect: (*effect).into(),
        })
    }

    pub(crate) fn read(taint: &Value) -> Self {
        let [key, value, effect] = ["key", "value", "effect"].map(|it| taint[it].text().to_owned());
        Self { key, value, effect }
    }

    pub(crate) fn message(&self) -> Value {
        json!({"key": self.key, "value": self.value, "effect": self.effect})
    }

    /// The wanted taints, plus the current taints that GKE added.
    pub(crate) fn with_gke_taints(wanted: &[Self], current: &[Self]) -> Vec<Self> {
        let is_kept = |taint: &&Self| {
            SET_BY_GKE.contains(&&*taint.key) && wanted.iter().all(|it| it.key != taint.key)
        };
        wanted.iter().chain(current.iter().filter(is_kept)).cloned().collect()
    }
}

impl TryFrom<TaintText> for Taint {
    type Error = &'static str;

    fn try_from(text: TaintText) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("that is not a taint")
    }
}

impl From<Taint> for String {
    fn from(Taint { key, value, effect }: Taint) -> Self {
        let spelling = EFFECTS.iter().find(|(_, gkes)| *gkes == effect);
        let equals = if value.is_empty() { "" } else { "=" };
        format!("{key}{equals}{value}:{}", spelling.map_or(&*effect, |(name, _)| name))
    }
}
