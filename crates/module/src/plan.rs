//! What a planner returns: steps, or the reasons not to take any.

use serde_json::{Map, Value};

use crate::State;

/// Fields as the user knows them: by option name.
pub type View = Map<String, Value>;

/// One entry of `--diff`.
#[derive(Clone, Debug, PartialEq)]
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

    pub fn deletion(subject: String) -> Self {
        Self { subject, before: state_view(State::Present), after: state_view(State::Absent) }
    }
}

fn state_view(state: State) -> View {
    View::from_iter([("state".to_owned(), serde_json::json!(state))])
}

#[derive(Clone, Debug)]
pub struct Step<A> {
    pub change: Change,
    pub action: A,
    /// Why the step cannot be taken yet. The driver waits, and plans again.
    pub held: Option<String>,
}

impl<A> Step<A> {
    pub fn new(change: Change, action: A) -> Self {
        Self { change, action, held: None }
    }

    pub fn held(self, why: String) -> Self {
        Self { held: Some(why), ..self }
    }
}

/// Steps in stages. The driver takes only the first stage and then plans again, so a later step may
/// stand on values that an earlier one has yet to produce; check mode reports all the stages.
#[derive(Debug)]
pub struct Plan<A> {
    stages: Vec<Vec<Step<A>>>,
    pub refusals: Vec<String>,
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

impl<A> Default for Plan<A> {
    fn default() -> Self {
        Self { stages: vec![], refusals: vec![], missing: vec![], warnings: vec![] }
    }
}

impl<A> Plan<A> {
    /// Adds a step that does not depend on the others of the current stage.
    pub fn push(&mut self, step: Step<A>) {
        match self.stages.last_mut() {
            Some(stage) => stage.push(step),
            None => self.stages.push(vec![step]),
        }
    }

    /// Makes the steps pushed from here on depend on those pushed so far.
    pub fn next_stage(&mut self) {
        if self.stages.last().is_some_and(|stage| !stage.is_empty()) {
            self.stages.push(Vec::new());
        }
    }

    /// Stops the whole plan before its first write, in check mode too.
    pub fn refuse(&mut self, why: String) {
        self.refusals.push(why);
    }

    /// Notes that something the steps need does not exist. That stops a real run before its first
    /// write. Check mode only warns, since an earlier task that it skipped may create the thing.
    pub fn needs(&mut self, what_is_missing: String) {
        self.missing.push(what_is_missing);
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step<A>> {
        self.stages.iter().flatten()
    }

    pub(crate) fn into_first_stage(self) -> Vec<Step<A>> {
        self.stages.into_iter().next().unwrap_or_default()
    }
}

impl<A> Extend<Step<A>> for Plan<A> {
    fn extend<I: IntoIterator<Item = Step<A>>>(&mut self, steps: I) {
        for step in steps {
            self.push(step);
        }
    }
}
