//! Decides whether a failed dry run is final, or only shows that an earlier object is not there yet.

use std::{collections::HashSet, time::Duration};

use http::StatusCode;
use slipway_kubernetes::client::{Key, Reader, Reason, Refusal};
use slipway_module::{Failure, clock, text};

use super::{
    Batch, Tolerance,
    entry::{Due, Entry, Progress},
    trial::lacks_namespace,
};
use crate::target::{CRD, NAMESPACE, PROJECT, Target};

/// How long the server may take to notice a new object. A cluster with several API servers delays a
/// new kind by five seconds.
const SETTLING_TIME: Duration = Duration::from_secs(10);
/// How long it may go on using a kind's former schema.
const SCHEMA_DELAY: Duration = Duration::from_secs(2);
/// How the server and its webhooks say that an object is missing, or still in the way.
const ABSENT: [&str; 5] =
    ["not found", "was found", "does not exist", "already allocated", "failed calling webhook"];

impl Batch<'_> {
    pub(super) fn resolve_prerequisites(
        &self,
        reader: &Reader,
        entries: &mut [Entry],
    ) -> Result<(), Failure> {
        let targets: Vec<_> = entries.iter().map(|it| it.target.clone()).collect();
        let written = Written::by(entries, self.tolerance);
        let mut earlier = Earlier::default();
        for index in self.write_order(entries) {
            let (entry, target) = (&mut entries[index], &targets[index]);
            if earlier.changes_schema_of(target) {
                // They are about the schema that is being replaced.
                entry.warnings.clear();
            }
            if let Some(due) = entry.due_mut().filter(|due| earlier.may_change_outcome(target, due))
            {
                (due.obstacle, due.is_postponed) = (None, true);
                self.memory.postponed.borrow_mut().insert(entry.tag);
            } else if let Some(symptom) =
                self.cached_obstacle(entry).or_else(|| written.unnoticed_by_server(entry))
            {
                reader.forget();
                return Err(Failure::unsettled(symptom, SETTLING_TIME));
            } else if let Some(obstacle) = entry.due().and_then(|due| due.obstacle.clone())
                && (!is_missing(target, &obstacle) || self.tolerance != Tolerance::None)
            {
                entry.progress = Progress::Refused(obstacle);
            }
            if entry.is_undecided() && !earlier.is_open() {
                self.memory.settled.borrow_mut().entry(entry.tag).or_insert(entry.stored.clone());
            }
            earlier.has_unready_gate |=
                self.is_gate(entry) && (entry.due().is_some() || !entry.verdict.is_done());
            if let Some(due) = entry.due() {
                earlier.add_write(target, due.submission.base.is_some());
            }
        }
        Ok(())
    }

    /// When a postponed entry's turn comes, its obstacle may still be the one from before the wait.
    fn cached_obstacle(&self, entry: &Entry) -> Option<String> {
        let obstacle = entry.due()?.obstacle.as_ref()?;
        self.memory.postponed.borrow_mut().remove(&entry.tag).then(|| obstacle.message.clone())
    }
}

fn is_missing(target: &Target, obstacle: &Refusal) -> bool {
    !target.is_served
        || obstacle.code == Some(StatusCode::NOT_FOUND)
        || ABSENT.iter().any(|words| obstacle.message.contains(words))
}

/// What the run has written, which the server's caches may lag behind.
struct Written {
    /// False with `continue_on_error`, where an object may stay missing for good.
    expects_all_to_exist: bool,
    has_new_kind: bool,
    has_fresh_schema: bool,
}

impl Written {
    fn by(entries: &[Entry], tolerance: Tolerance) -> Self {
        let changed =
            || entries.iter().filter_map(|it| it.receipt.as_deref()).filter(|it| it.has_changed);
        let kinds = || changed().filter(|it| it.submission.kind.id() == CRD);
        Self {
            expects_all_to_exist: tolerance == Tolerance::None && changed().next().is_some(),
            has_new_kind: kinds()
                .any(|it| tolerance == Tolerance::None || clock::since(it.at) < SETTLING_TIME / 2),
            has_fresh_schema: kinds()
                .any(|it| it.submission.base.is_some() && clock::since(it.at) < SCHEMA_DELAY),
        }
    }

    /// The server's complaint about an entry, if trying again in a moment may end it.
    fn unnoticed_by_server(&self, entry: &Entry) -> Option<String> {
        let target = &entry.target;
        let may_have_old_schema = self.has_fresh_schema && target.has_definition_of_kind;
        let Some(obstacle) = entry.due().and_then(|due| due.obstacle.as_ref()) else {
            let drops_fields = may_have_old_schema && entry.receipt.is_none();
            return entry.warnings.first().filter(|_| drops_fields).cloned();
        };
        // A controller adds this account to a new namespace a moment later.
        let lacks_account = obstacle.message.contains("serviceaccount \"default\" not found");
        let lacks_kind = self.has_new_kind && target.has_definition_of_kind && !target.is_served;
        let lacks_other = self.expects_all_to_exist && is_missing(target, obstacle);
        (may_have_old_schema || lacks_account || lacks_kind || lacks_other)
            .then(|| obstacle.message.clone())
    }
}

/// What the entries before one have yet to do.
#[derive(Default)]
struct Earlier<'a> {
    objects: HashSet<((&'a str, &'a str), &'a Key)>,
    has_unready_gate: bool,
    /// Whether a write changes what the server's own admission or RBAC allows.
    changes_rights: bool,
    changes_admission: bool,
    namespaces: HashSet<&'a str>,
    /// The group and name of each kind whose definition is written.
    kinds: HashSet<(String, String)>,
    /// The groups in which an existing object changes. A webhook may compare its objects, as for
    /// two Ingresses with the same host.
    groups: HashSet<&'a str>,
}

impl<'a> Earlier<'a> {
    fn is_open(&self) -> bool {
        !self.objects.is_empty() || self.has_unready_gate
    }

    fn add_write(&mut self, target: &'a Target, exists: bool) {
        let (group, kind) = target.kind.id();
        self.objects.insert(((group, kind), &target.key));
        self.changes_rights |=
            matches!(kind, "LimitRange" | "Namespace" | "ResourceQuota" | "StorageClass")
                || matches!(group, "rbac.authorization.k8s.io" | "security.openshift.io");
        self.changes_admission |= group == "admissionregistration.k8s.io"
            || ["kyverno.io", "gatekeeper.sh"].iter().any(|engine| group.ends_with(engine));
        if (group, kind) == NAMESPACE || group == PROJECT.0 {
            self.namespaces.insert(&target.key.name);
        } else if (group, kind) == CRD {
            let spec = &target.definition["spec"];
            self.kinds.insert((text::plain(&spec["group"]), text::plain(&spec["names"]["kind"])));
        } else if exists && group.contains('.') {
            self.groups.insert(group);
        }
    }

    fn changes_schema_of(&self, target: &Target) -> bool {
        let (group, kind) = target.kind.id();
        target.has_definition_of_kind && self.kinds.contains(&(group.to_owned(), kind.to_owned()))
    }

    /// Whether the entry's dry run could end differently once these are done.
    fn may_change_outcome(&self, target: &Target, due: &Due) -> bool {
        let is_repeated =
            target.is_named && self.objects.contains(&(target.kind.id(), &target.key));
        if is_repeated || self.changes_schema_of(target) {
            return true;
        }
        let Some(obstacle) = &due.obstacle else { return false };
        if !target.is_served {
            // An operator may install its kinds when it starts.
            return self.has_unready_gate && target.kind.group().contains('.');
        }
        if lacks_namespace(&due.submission, obstacle) {
            return target.key.namespace.as_deref().is_some_and(|it| self.namespaces.contains(it));
        }
        let is_denied = obstacle.reason == Reason::Other && obstacle.message.contains("denied");
        self.is_open() && is_missing(target, obstacle)
            || self.changes_rights && obstacle.code == Some(StatusCode::FORBIDDEN)
            || is_denied && (self.changes_admission || self.groups.contains(target.kind.group()))
    }
}
