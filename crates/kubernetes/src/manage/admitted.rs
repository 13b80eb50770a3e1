//! Settings that admission webhooks have changed, such as a size that was rounded up.

use slipway_module::{Step, fields::Difference};

use super::ObjectSettings;
use crate::client::{Write, admission::Mutation};

/// These fields decide who owns the data and whether it is kept, so no mutation of
/// them is accepted.
const NEVER_ACCEPTED: [&str; 3] = ["reclaim_policy", "claim", "volume_name"];

/// The wanted settings, with the stored value for each field that admission is known to change.
pub fn as_admitted<S: ObjectSettings>(object: &S::Object, current: &S, wanted: &S) -> S {
    let mut admitted = wanted.clone();
    for mutation in mutations(current, wanted).filter(|it| it.is_recorded_on(object)) {
        for field in S::FIELDS.iter().filter(|field| field.name == mutation.field) {
            (field.copy)(&mut admitted, current);
        }
    }
    admitted
}

/// Makes the step record how admission changes the settings that it writes.
pub(super) fn recording_mutations<S: ObjectSettings>(
    mut step: Step<Write>,
    wanted: S,
) -> Step<Write> {
    step.action.accept(move |stored: &S::Object| mutations(&S::of(stored), &wanted).collect());
    step
}

/// Ignores a field that comes back empty: the server dropped it, which must not count as success.
fn mutations<S: ObjectSettings>(stored: &S, wanted: &S) -> impl Iterator<Item = Mutation> + use<S> {
    let changed =
        stored.differences(wanted).into_iter().filter(|Difference { field, current, .. }| {
            !NEVER_ACCEPTED.contains(field) && !current.is_null() && current != ""
        });
    changed.map(|it| Mutation { field: it.field.to_owned(), asked: it.wanted, stored: it.current })
}
