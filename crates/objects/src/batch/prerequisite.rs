//! Decides whether a failed dry run is final, or only shows that an earlier object is not there yet.

use std::{collections::HashSet, time::Duration};

use http::StatusCode;
use slipway_kubernetes::client::{Reader, Refusal};
use slipway_module::Failure;

use super::{
    Batch, Tolerance,
    entry::{Due, Entry, Progress},
    trial::lacks_namespace,
};
use crate::target::{CRD, NAMESPACE, Target};

/// How long the server may take to notice a new object. A cluster with several API servers delays a
/// new kind by five seconds.
const SETTLING_TIME: Duration = Duration::from_secs(10);
/// How the server and its webhooks say that an object is missing, or still in the way.
const ABSENT: [&str; 4] = ["not found", "was found", "does not exist", "already allocated"];

/// What the entries so far have yet to do.
#[derive(Default)]
struct Earlier<'a> {
    has_writes: bool,
    has_unready_gate: bool,
    /// A write that changes what admission or RBAC allows.
    changes_policy: bool,
    namespaces: HashSet<&'a str>,
}

impl Batch<'_> {
    pub(super) fn resolve_prerequisites(
        &self,
        reader: &Reader,
        entries: &mut [Entry],
    ) -> Result<(), Failure> {
        let targets: Vec<_> = entries.iter().map(|it| it.target.clone()).collect();
        let has_written = entries.iter().any(|it| it.receipt.is_some());
        let mut earlier = Earlier::default();
        for index in self.write_order(entries) {
            let (entry, target) = (&mut entries[index], &targets[index]);
            if let Some(due) = entry.due_mut()
                && let Some(obstacle) = due.obstacle.clone()
            {
                let is_missing = is_missing(target, &obstacle);
                let is_settling = has_written && (is_missing && self.tolerance == Tolerance::None || target.has_definition_of_kind && !target.is_served)
                    // A controller adds this account to a new namespace a moment later.
                    || obstacle.message.contains("serviceaccount \"default\" not found");
                if earlier.may_cure(target, due, &obstacle) {
                    (due.obstacle, due.is_postponed) = (None, true);
                } else if is_settling && !self.has_given_up_on_kinds(entries) {
                    reader.forget();
                    return Err(Failure::unsettled(obstacle.message, SETTLING_TIME));
                } else if !is_missing || self.tolerance != Tolerance::None {
                    entries[index].progress = Progress::Refused(obstacle);
                }
            }
            let entry = &entries[index];
            if entry.is_undecided() && !earlier.has_writes && !earlier.has_unready_gate {
                self.memory.settled.borrow_mut().entry(entry.tag).or_insert(entry.stored.clone());
            }
            earlier.has_unready_gate |= self.is_gate(entry) && !entry.verdict.is_done();
            if entry.due().is_some() {
                earlier.add_write(target, self.is_gate(entry));
            }
        }
        Ok(())
    }

    /// With `continue_on_error`, a kind whose definition was refused will never be served.
    fn has_given_up_on_kinds(&self, entries: &[Entry]) -> bool {
        let is_refused =
            |it: &Entry| matches!(it.progress, Progress::Refused(_)) || !it.verdict.is_done();
        self.tolerance != Tolerance::None
            && entries.iter().any(|it| it.target.kind.id() == CRD && is_refused(it))
    }
}

fn is_missing(target: &Target, obstacle: &Refusal) -> bool {
    !target.is_served
        || obstacle.code == Some(StatusCode::NOT_FOUND)
        || ABSENT
            .iter()
            .chain(&["failed calling webhook"])
            .any(|words| obstacle.message.contains(words))
}

impl<'a> Earlier<'a> {
    fn add_write(&mut self, target: &'a Target, is_gate: bool) {
        let (group, kind) = target.kind.id();
        self.has_writes = true;
        self.has_unready_gate |= is_gate;
        self.changes_policy |= matches!(kind, "LimitRange" | "Namespace" | "ResourceQuota")
            || matches!(group, "rbac.authorization.k8s.io" | "security.openshift.io");
        if (group, kind) == NAMESPACE || group == "project.openshift.io" {
            self.namespaces.insert(&target.key.name);
        }
    }

    fn may_cure(&self, target: &Target, due: &Due, obstacle: &Refusal) -> bool {
        let is_open = self.has_writes || self.has_unready_gate;
        if !target.is_served {
            // An operator may install its kinds when it starts.
            self.has_unready_gate && target.kind.group().contains('.')
        } else if lacks_namespace(&due.submission, obstacle) {
            target.key.namespace.as_deref().is_some_and(|it| self.namespaces.contains(it))
        } else {
            is_open && is_missing(target, obstacle)
                || self.changes_policy && obstacle.code == Some(StatusCode::FORBIDDEN)
        }
    }
}
