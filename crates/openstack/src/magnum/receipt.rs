//! Tracks the writes that Magnum has accepted.
//!
//! Until the conductor starts on a request, a read still shows the old state as complete. Planning
//! from that state would be wrong, so an observation counts as unsettled, and is retried, until it
//! shows the first effect of each write.

use std::{cell::Cell, time::Duration};

use slipway_cloud::Error;
use slipway_module::Failure;

use super::{Effect, Operation, Reader};

/// How long the conductor may take to start on a request that was accepted.
pub(super) const START_GRACE: Duration = Duration::from_mins(1);
/// How long to look for the effect of a request whose reply was lost, and which may never have
/// arrived.
const LOST_REPLY_GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Receipt {
    action: String,
    expected: Expected,
    /// The request's error, if no reply confirmed that it arrived.
    lost_reply: Option<Error>,
    has_started: Cell<bool>,
}

/// What a read shows once the write has started. `id` is `None` if the reply was lost.
pub(super) enum Expected {
    Template { name: String, id: Option<String> },
    Cluster { name: String, id: Option<String> },
    Operation(Box<Operation>),
}

/// What this run has already sent to Magnum. A failure after that is not retried.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sent {
    /// Whether the run created a cluster, or changed a cluster or one of its groups.
    pub(crate) work: bool,
    pub(crate) deletion: bool,
    pub(crate) upgrades: u32,
}

impl Receipt {
    pub(super) fn new(action: &str, expected: Expected, lost_reply: Option<Error>) -> Self {
        Self { action: action.to_owned(), expected, lost_reply, has_started: Cell::default() }
    }

    fn not_started(&self) -> Failure {
        if let Some(error) = &self.lost_reply {
            return Failure::unsettled(
                format!("{error} It is safe to run again."),
                LOST_REPLY_GRACE,
            );
        }
        let why = format!(
            "Magnum accepted the request to {}, but has not started on it. If this persists, \
             Magnum's conductor may be down or may have refused the request. Check the \
             conductor's log before you run again.",
            self.action,
        );
        Failure::unsettled(why, START_GRACE)
    }
}

impl Reader {
    pub(crate) fn sent(&self) -> Sent {
        let mut sent = Sent::default();
        for receipt in self.ledger.receipts() {
            match &receipt.expected {
                Expected::Template { .. } => {}
                Expected::Cluster { .. } => sent.work = true,
                Expected::Operation(operation) => match operation.effect {
                    Effect::Deletion | Effect::GroupDeletion { .. } => sent.deletion = true,
                    Effect::Group { .. } => sent.work = true,
                    Effect::Upgrade => (sent.work, sent.upgrades) = (true, sent.upgrades + 1),
                },
            }
        }
        sent
    }

    pub(super) fn has_created_a_cluster(&self) -> bool {
        self.ledger.latest(|it| matches!(it.expected, Expected::Cluster { .. })).is_some()
    }

    /// The id of the template or cluster that this run created and has not deleted since.
    pub(crate) fn created_id(&self) -> Option<String> {
        let mut created = None;
        for receipt in self.ledger.receipts() {
            match &receipt.expected {
                Expected::Template { id, .. } | Expected::Cluster { id, .. } => {
                    created.clone_from(id);
                }
                Expected::Operation(operation) if matches!(operation.effect, Effect::Deletion) => {
                    created.take_if(|id| *id == operation.cluster);
                }
                Expected::Operation(_) => {}
            }
        }
        created
    }

    pub(super) fn check_writes_have_started(&self) -> Result<(), Failure> {
        for receipt in self.ledger.receipts().iter().filter(|it| !it.has_started.get()) {
            match self.shows(&receipt.expected) {
                Ok(true) => receipt.has_started.set(true),
                Err(failure) if !failure.is_transient() => return Err(failure),
                _ => return Err(receipt.not_started()),
            }
        }
        Ok(())
    }

    fn shows(&self, expected: &Expected) -> Result<bool, Failure> {
        Ok(match expected {
            Expected::Template { id: Some(_), .. } => true,
            Expected::Template { name, .. } => {
                self.templates()?.iter().any(|it| it.name == *name && self.owns(it))
            }
            Expected::Cluster { name, id: None } => self
                .clusters_named(name)?
                .iter()
                .any(|cluster| !cluster.status.is_deleting_or_deleted()),
            // A new cluster first returns 404, and then appears without node groups.
            Expected::Cluster { id: Some(id), .. } => (self.cluster_by_id(id)?)
                .is_some_and(|it| it.default_workers().is_some() || it.status.is_failure()),
            Expected::Operation(operation) => operation.has_started(self)?,
        })
    }
}
