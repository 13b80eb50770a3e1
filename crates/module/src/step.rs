//! One planned write, with its entry in the diff.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{State, Verdict, View, fields::Difference};

/// The placeholder in check mode's diff or result for a value that only the server can supply.
pub const NOT_YET_KNOWN: &str = "(not yet known)";

/// One entry of `--diff`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    /// The object, as messages name it: `claim shop/uploads`.
    pub subject: String,
    pub before: View,
    pub after: View,
}

impl Change {
    pub fn creation(subject: String, fields: View) -> Self {
        let after = state_view(State::Present).into_iter().chain(fields).collect();
        Self { subject, before: state_view(State::Absent), after }
    }

    pub fn update(subject: String, differences: &[Difference]) -> Self {
        let (before, after) = Difference::views(differences);
        Self { subject, before, after }
    }

    pub fn deletion(subject: String) -> Self {
        Self { subject, before: state_view(State::Present), after: state_view(State::Absent) }
    }
}

fn state_view(state: State) -> View {
    View::from_iter([("state".to_owned(), serde_json::json!(state))])
}

/// Identifies a step across successive plans: the same kind of change to the same object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StepId {
    subject: String,
    operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Creation,
    Deletion,
    /// Only the field names, because the values may change while the server processes the write.
    Fields(Vec<String>),
    Part(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Delay {
    pub(crate) length: Duration,
    pub(crate) why: String,
}

/// How a step that was taken shows in the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Visibility {
    Reported,
    Bookkeeping,
    Preparation,
}

#[derive(Clone, Debug)]
pub struct Step<A> {
    pub change: Change,
    pub action: A,
    /// What the step waits for, if anything. The driver waits for it, and then plans again.
    pub held_by: Vec<Verdict>,
    /// Whether the step waits for an earlier step in its queue.
    pub(crate) is_queued: bool,
    pub(crate) delay: Option<Box<Delay>>,
    pub(crate) visibility: Visibility,
    pub(crate) is_clean_up: bool,
    /// What to tell the user if the step is taken: a note or a warning.
    pub(crate) consequence: Verdict,
    part: Option<String>,
    pub(crate) scope: Option<Box<str>>,
}

impl<A> Step<A> {
    pub fn new(change: Change, action: A) -> Self {
        Self {
            change,
            action,
            held_by: Vec::new(),
            is_queued: false,
            delay: None,
            visibility: Visibility::Reported,
            is_clean_up: false,
            consequence: Verdict::Done,
            part: None,
            scope: None,
        }
    }

    pub fn id(&self) -> StepId {
        let Change { subject, before, after } = &self.change;
        let absent = state_view(State::Absent);
        let operation = match &self.part {
            Some(part) => Operation::Part(part.clone()),
            None if *before == absent => Operation::Creation,
            None if *after == absent => Operation::Deletion,
            None => Operation::Fields(after.keys().cloned().collect()),
        };
        StepId { subject: subject.clone(), operation }
    }

    pub fn is_due(&self) -> bool {
        self.held_by.is_empty() && !self.is_queued
    }

    pub fn with_consequence(self, consequence: Verdict) -> Self {
        Self { consequence, ..self }
    }

    /// Identifies the step by the part of the object that it changes. Use it when the field names
    /// are ambiguous: for example, two attachments both change `volumes`.
    pub fn for_part(self, part: impl Into<String>) -> Self {
        Self { part: Some(part.into()), ..self }
    }

    /// Names the piece of work that the step belongs to. The same change in another scope is not a
    /// repetition: for example, one workload is stopped for each of its claims.
    pub fn within(self, scope: &str) -> Self {
        Self { scope: Some(scope.into()), ..self }
    }

    pub fn held(mut self, why: String) -> Self {
        self.held_by.push(Verdict::Pending(why));
        self
    }

    /// Holds the step until it has been in every plan for this long. That gives another run or a
    /// controller time to make it unnecessary.
    pub fn delayed(self, length: Duration, why: String) -> Self {
        Self { delay: Some(Box::new(Delay { length, why })), ..self }
    }

    /// Lets the step's delay run past `wait_timeout`, because it removes something that no later run
    /// could identify.
    pub fn as_clean_up(self) -> Self {
        Self { is_clean_up: true, ..self }
    }

    /// Leaves the step out of the diff and out of `changed`, because it only takes or
    /// releases a lock.
    pub fn as_bookkeeping(self) -> Self {
        Self { visibility: Visibility::Bookkeeping, ..self }
    }

    /// Leaves the step out of the diff, because a later step reports its effect or undoes it. If
    /// the run fails, it counts as a change.
    pub fn as_preparation(self) -> Self {
        Self { visibility: Visibility::Preparation, ..self }
    }

    pub(crate) fn split(self) -> (Step<()>, A) {
        let Self { change, action, visibility, consequence, part, scope, .. } = self;
        (Step { visibility, consequence, part, scope, ..Step::new(change, ()) }, action)
    }
}
