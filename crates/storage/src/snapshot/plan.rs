//! The step that one snapshot needs, or why it is refused.

use slipway_kubernetes::{
    client::{Key, Object, Write},
    manage::{self, Edit, Plan},
};
use slipway_module::{State, Step, fields::Difference};

use super::{Snapshot, SnapshotOptions, Snapshots, source::Obstacle};
use crate::snapshot_class::NOT_INSTALLED;

impl Snapshots {
    pub(crate) fn plan(&self, key: &Key, options: &SnapshotOptions, plan: &mut Plan) {
        let step = match (options.state, self.existing.get(key)) {
            (State::Absent, None) => None,
            (State::Absent, Some(snapshot)) => self.dependents.delete(snapshot, options, plan),
            (State::Present, None) => self.create(key, options, plan),
            (State::Present, Some(old)) if old.is_terminating() => {
                self.create(key, options, plan).map(|step| step.held(self.dependents.why_left(old)))
            }
            (State::Present, Some(snapshot)) => self.change(snapshot, options, plan),
        };
        plan.extend(step);
    }

    fn create(&self, key: &Key, options: &SnapshotOptions, plan: &mut Plan) -> Option<Step<Write>> {
        let Some(claim) = options.claim(key) else {
            plan.refuse(format!(
                "Cannot take snapshot {key}: it does not exist yet, so give its claim."
            ));
            return None;
        };
        if self.existing.is_known() {
            self.check_source(key, &claim, options, plan);
        } else {
            plan.needs(format!("Cannot take snapshot {key}: {NOT_INSTALLED}."));
        }
        Some(manage::create(key, &options.settings, &options.metadata))
    }

    fn change(
        &self,
        snapshot: &Snapshot,
        options: &SnapshotOptions,
        plan: &mut Plan,
    ) -> Option<Step<Write>> {
        let key = snapshot.key();
        let mut edit = Edit::new(snapshot, &options.settings, &options.metadata);
        // The server still accepts another class, but the controller has already used the old one.
        if snapshot.content().is_some() {
            edit.differences.iter_mut().for_each(|difference| difference.in_place = false);
        }
        if let Some(changes) = Difference::immutable(&edit.differences) {
            plan.refuse(format!(
                "Cannot change snapshot {key}, {changes}: that is fixed when a snapshot is taken. \
                 Take a new snapshot under another name."
            ));
            return None;
        }
        if let Some(claim) = edit.difference("snapshot_class").and(snapshot.claim()) {
            self.check_source(&key, &claim, options, plan);
        }
        edit.in_place()
    }

    fn check_source(&self, key: &Key, claim: &Key, options: &SnapshotOptions, plan: &mut Plan) {
        let class = options.settings.snapshot_class.as_deref();
        if let Err(Obstacle { why, is_permanent }) = self.sources.check(claim, class) {
            let objection = format!("Cannot take snapshot {key}: {why}.");
            if is_permanent { plan.refuse(objection) } else { plan.needs(objection) }
        }
    }
}
