//! Deleting and recreating a class, without losing it if the run is interrupted.
//!
//! Between the deletion and the creation, the only record of the class is a backup class, which
//! holds the old and the new manifest in an annotation. The backup is also the workflow's lock.

use std::time::Duration;

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Objects, Replacement, Typed, Write},
    manage::{Edit, Plan},
    workflow::{self, Lock, Workflow},
};
use slipway_module::{Change, Step, View};

use super::{Class, ClassSettings};

/// These two names are stored in users' clusters: never change them.
const BACKUP_PREFIX: &str = "slipway-backup.";
const WORKFLOW: Workflow<Replacement> =
    Workflow::new("slipway.infra/replacement", Duration::from_secs(3));
const WORK: &str = "replacement";

/// A backup holds settings that may never take effect, so no guard may draw conclusions from it.
pub(super) fn is_backup(class: &Class) -> bool {
    class.name().starts_with(BACKUP_PREFIX)
}

pub(crate) fn backup_key(key: &Key) -> Key {
    Key::global(format!("{BACKUP_PREFIX}{:.230}", key.name).trim_end_matches(['-', '.']))
}

pub(super) fn begin(edit: Edit<'_, ClassSettings>, plan: &mut Plan) {
    let (class, backup) = (edit.object, backup_key(&edit.object.key()));
    let replace = edit.by_replacement(|replacement| {
        let manifest = backup_manifest(&replacement);
        let lock = Write::create::<Class>(Class::KIND, &backup, manifest)
            .if_valid(&class.key(), &replacement);
        plan.push(
            Step::new(Change::creation(backup.subject::<Class>(), View::new()), lock)
                .as_bookkeeping(),
        );
        Write::replace(class, replacement)
    });
    plan.next_stage();
    plan.push(replace);
}

/// A replacement that has started: its backup class exists.
pub(super) struct PendingReplacement<'a> {
    key: &'a Key,
    backup: &'a Class,
    recorded: Replacement,
    class_exists: bool,
}

impl<'a> PendingReplacement<'a> {
    pub(super) fn find(key: &'a Key, classes: &'a Objects<Class>) -> Option<Self> {
        let backup = classes.get(&backup_key(key))?;
        Some(Self {
            key,
            backup,
            recorded: WORKFLOW.record(backup)?,
            class_exists: !classes.lacks(key),
        })
    }

    /// `wanted` is the replacement that the task still needs, if any.
    pub(super) fn next_step(self, wanted: Option<Edit<'_, ClassSettings>>) -> Step<Write> {
        let Self { key, backup, recorded, class_exists } = self;
        let subject = key.subject::<Class>();
        if let Lock::Theirs(_) = Lock::of(Some(backup)) {
            return WORKFLOW.take_over(backup, &recorded, subject, WORK);
        }
        if let Some(edit) = wanted {
            let (class, mut is_recorded) = (edit.object, false);
            let replace = edit.by_replacement(|replacement| {
                is_recorded = replacement == recorded;
                Write::replace(class, replacement).then_release(backup)
            });
            // If the record differs, the class changed after the backup was made, and the backup
            // could not restore its current state.
            if is_recorded {
                return replace;
            }
        }
        let finish = Write::recreate::<Class>(Class::KIND, key, recorded).then_release(backup);
        let finish = Step::new(workflow::resumption(subject, WORK), finish);
        if class_exists { finish.as_bookkeeping() } else { finish }
    }
}

/// The backup is a copy of the new class under another name, so that it passes the same admission
/// policies.
fn backup_manifest(replacement: &Replacement) -> Value {
    let mut backup = replacement.new.clone();
    backup["metadata"] = json!({
        "labels": replacement.new["metadata"]["labels"],
        "annotations": Value::from_iter(WORKFLOW.annotations(replacement)),
    });
    backup
}
