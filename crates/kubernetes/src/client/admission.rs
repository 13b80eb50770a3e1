//! Values that admission webhooks store in place of those that were sent.
//!
//! The reply to a write shows them. They are then recorded in an annotation, so that later runs
//! can tell them from an edit by hand without sending anything.

use std::{any::Any, collections::BTreeMap, fmt, rc::Rc};

use serde_json::{Value, json};
use slipway_module::{Outcome, text, warn};

use super::{
    Object,
    form::Decoded,
    sender::{Sender, Written},
};
use crate::values::fingerprint;

/// For each field, a fingerprint of the value sent with the value stored. This is in users'
/// clusters: never change its name or its form.
const RECORD: &str = "slipway.infra/admitted";

/// A field that is not stored as it was asked for.
pub struct Mutation {
    pub field: String,
    pub asked: Value,
    pub stored: Value,
}

impl Mutation {
    /// Whether admission has answered this same request with this same value before.
    pub fn is_recorded_on(&self, object: &impl Object) -> bool {
        record_on(object).get(&self.field) == Some(&self.fingerprint())
    }

    fn fingerprint(&self) -> String {
        fingerprint(&json!([self.asked, self.stored]).to_string())
    }
}

fn record_on(object: &impl Object) -> BTreeMap<String, String> {
    object.annotation(RECORD).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// The fields that are new to the record, and the patch that adds them.
type Amendment = (Vec<String>, Value);
type Amend = dyn Fn(&dyn Any) -> Option<Amendment>;

/// The ways to find mutations in the reply to one write.
#[derive(Clone, Default)]
pub(super) struct Comparisons(Vec<Rc<Amend>>);

impl fmt::Debug for Comparisons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} comparisons", self.0.len())
    }
}

impl Comparisons {
    pub(super) fn add<K: Object>(&mut self, compare: impl Fn(&K) -> Vec<Mutation> + 'static) {
        self.0.reserve_exact(1);
        self.0.push(Rc::new(move |stored| {
            let stored: &K = stored.downcast_ref()?;
            let mut mutations = compare(stored);
            mutations.retain(|mutation| !mutation.is_recorded_on(stored));
            let mut record = record_on(stored);
            record.extend(mutations.iter().map(|it| (it.field.clone(), it.fingerprint())));
            let annotations = json!({RECORD: json!(record).to_string()});
            // No version: a controller's update would outrun it, and the record holds regardless.
            let patch =
                json!({"metadata": {"uid": stored.metadata().uid, "annotations": annotations}});
            let fields: Vec<String> = mutations.into_iter().map(|it| it.field).collect();
            (!fields.is_empty()).then_some((fields, patch))
        }));
    }
}

impl Sender<'_> {
    pub(super) async fn record_mutations(
        &self,
        comparisons: &Comparisons,
        mut stored: Decoded,
    ) -> Written {
        for amend in &comparisons.0 {
            let Some((fields, patch)) = amend(stored.object.as_ref()) else { continue };
            warn(format!(
                "The cluster's admission control changed {} of {} {}. Its values are accepted.",
                text::all_of(fields),
                self.form.kind.noun,
                self.key,
            ));
            let reply =
                self.patch(&patch).await.map_err(|error| Outcome::FailedPartway(error.into()))?;
            stored = self.decoded(&reply)?;
        }
        Ok(Some(stored))
    }
}
