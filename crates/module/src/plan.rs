//! A planner's output: the steps to take, or the reasons not to take any.

use std::collections::HashSet;

use crate::{Step, Verdict, View};

/// Steps grouped into stages. The driver applies only the first stage and then plans again, so a
/// later step may depend on values that an earlier one produces. Check mode reports all stages.
#[derive(Debug)]
pub struct Plan<A> {
    pub protections: Vec<Step<A>>,
    stages: Vec<Vec<Step<A>>>,
    awaited: Vec<Verdict>,
    pub(crate) foreseen: Vec<Step<()>>,
    pub(crate) temporary_refusals: Vec<Verdict>,
    pub refusals: Vec<String>,
    pub missing: Vec<String>,
    pub warnings: Vec<String>,
}

impl<A> Default for Plan<A> {
    fn default() -> Self {
        Self {
            protections: vec![],
            stages: vec![],
            awaited: vec![],
            foreseen: vec![],
            temporary_refusals: vec![],
            refusals: vec![],
            missing: vec![],
            warnings: vec![],
        }
    }
}

impl<A> Plan<A> {
    /// Adds a step that prevents data loss. It runs before any other step or wait, even if the rest
    /// of the plan is refused.
    pub fn protect(&mut self, step: Step<A>) {
        self.protections.push(step);
    }

    /// Adds a step that does not depend on the others of the current stage.
    pub fn push(&mut self, mut step: Step<A>) {
        step.held_by.extend_from_slice(&self.awaited);
        match self.stages.last_mut() {
            Some(stage) => stage.push(step),
            None => self.stages.push(vec![step]),
        }
    }

    /// Adds steps that run one after another, in parallel with other queues. They start once every
    /// verdict in `obstacles` is done.
    pub fn queue(&mut self, obstacles: &[Verdict], steps: impl IntoIterator<Item = Step<A>>) {
        for (place, mut step) in steps.into_iter().enumerate() {
            step.held_by.extend(obstacles.iter().filter(|it| !it.is_done()).cloned());
            step.is_queued = place > 0;
            self.push(step);
        }
    }

    /// Adds a step that check mode reports after all the others, and whose write only a later plan
    /// can make.
    pub fn foresee(&mut self, step: Step<()>) {
        self.foreseen.push(step);
    }

    /// Makes the steps pushed from here on depend on those pushed so far.
    pub fn next_stage(&mut self) {
        if self.stages.last().is_some_and(|stage| !stage.is_empty()) {
            self.stages.push(Vec::new());
        }
    }

    /// Holds all steps pushed after this call until these verdicts are done. A failed
    /// verdict ends the run.
    pub fn hold_for(&mut self, verdicts: impl IntoIterator<Item = Verdict>) {
        self.awaited.extend(verdicts.into_iter().filter(|verdict| !verdict.is_done()));
    }

    /// Stops the whole plan before its first write, also in check mode. Only protections still run.
    pub fn refuse(&mut self, why: String) {
        self.refusals.push(why);
    }

    /// A temporary refusal, whose cause another run may be about to remove. A real
    /// run waits as long as the verdict allows before it makes its first write. Check
    /// mode never waits, so it fails.
    pub fn refuse_for_now(&mut self, verdict: Verdict) {
        self.temporary_refusals.push(verdict);
    }

    /// Refuses a list that names an object twice: the entries would undo each other on every run.
    pub fn refuse_repeats(&mut self, subjects: impl Iterator<Item = String>) {
        let mut seen = HashSet::new();
        for subject in subjects.filter(|subject| !seen.insert(subject.clone())) {
            self.refuse(format!("The {subject} is listed more than once. Keep one entry."));
        }
    }

    /// Records an unmet precondition: something is missing or is in the way. A real run stops, as
    /// it does for a refusal. Check mode only warns, because an earlier task that it skipped may
    /// fix the problem.
    pub fn needs(&mut self, what_is_missing: String) {
        self.missing.push(what_is_missing);
    }

    /// Rewrites the refusals and unmet preconditions that `planner` adds, so a module
    /// can add context.
    pub fn reword(&mut self, reworded: impl Fn(&str) -> String, planner: impl FnOnce(&mut Self)) {
        let (refused, missed) = (self.refusals.len(), self.missing.len());
        planner(self);
        for objection in self.refusals[refused..].iter_mut().chain(&mut self.missing[missed..]) {
            *objection = reworded(objection);
        }
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step<A>> {
        self.protections.iter().chain(self.stages.iter().flatten())
    }

    /// The diff entries of one object, so that a module can rename the fields in them.
    pub fn views_of(&mut self, subject: &str) -> impl Iterator<Item = &mut View> {
        let changes = self.stages.iter_mut().flatten().map(|step| &mut step.change);
        let of_subject = changes.filter(move |change| change.subject == subject);
        of_subject.flat_map(|change| [&mut change.before, &mut change.after])
    }

    pub(crate) fn into_stages(self) -> impl Iterator<Item = Vec<Step<A>>> {
        self.stages.into_iter()
    }
}

impl<A> Extend<Step<A>> for Plan<A> {
    fn extend<I: IntoIterator<Item = Step<A>>>(&mut self, steps: I) {
        for step in steps {
            self.push(step);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Change;

    #[test]
    fn only_the_first_step_of_each_free_queue_is_due() {
        let steps =
            |names: [&'static str; 2]| names.map(|it| Step::new(Change::deletion(it.into()), it));
        let busy = [Verdict::Pending("It is busy.".into())];
        let mut plan = Plan::default();
        plan.queue(&[Verdict::Done], steps(["a1", "a2"]));
        plan.queue(&busy, steps(["b1", "b2"]));
        plan.queue(&[], steps(["c1", "c2"]));
        let due = plan.steps().filter(|step| step.is_due()).map(|step| step.action);
        assert_eq!(due.collect::<Vec<_>>(), ["a1", "c1"]);
        assert!(plan.steps().filter(|it| it.action.starts_with('b')).all(|it| it.held_by == busy));
    }
}
