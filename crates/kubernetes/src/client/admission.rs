//! Handles values that an admission webhook changes between the request and storage.
//!
//! The reply to a write shows such mutations. They are recorded in an annotation, so that later
//! runs can distinguish them from a manual edit without sending a write.

use std::{any::Any, collections::BTreeMap, fmt, rc::Rc};

use serde_json::{Value, json};
use slipway_module::{Outcome, text, warn};

use super::{
    Object,
    object_type::Decoded,
    sender::{Sender, Written},
};
use crate::values::fingerprint;

/// The annotation that maps each field to a fingerprint of the value sent and the value stored. It
/// is stored in users' clusters: never change its name or format.
pub const RECORD: &str = "slipway.infra/admitted";

/// A field whose stored value differs from the requested one.
pub struct Mutation {
    pub field: String,
    pub asked: Value,
    pub stored: Value,
}

impl Mutation {
    /// Whether admission has changed the same requested value into the same stored value before.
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

/// The fields whose mutations are not recorded yet, and the patch that records them.
type Amendment = (Vec<String>, Value);
type Amend = dyn Fn(&dyn Any) -> Option<Amendment>;

/// The functions that find mutations in the reply to one write.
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
            // No resourceVersion: a controller's update would conflict, and the
            // record is valid anyway.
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
                "The cluster's admission control changed {} of {} {}. The changed values are \
                 accepted.",
                text::all_of(fields),
                self.object_type.kind.noun,
                self.key,
            ));
            let reply =
                self.patch(&patch).await.map_err(|error| Outcome::FailedPartway(error.into()))?;
            stored = self.decoded(&reply)?;
        }
        Ok(Some(stored))
    }
}
