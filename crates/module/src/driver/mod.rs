//! The one life cycle: observe, plan, apply and wait, until the plan is empty and the result usable.

#[cfg(test)]
mod tests;
mod waiter;

use std::{
    collections::{BTreeSet, HashMap},
    hash::BuildHasher,
};

use self::waiter::Waiter;
use crate::{
    Action, Api, Change, Failure, Outcome, Plan, Resource, Step, Verdict, journal::Journal, text,
};

/// Rounds of writes with no wait between: far more than any module has stages, to leave room for
/// lost races.
const MOST_ROUNDS: usize = 100;
/// How often the very same step may succeed before it is clear that it does not hold.
const MOST_REPEATS: usize = 3;
/// Fresh reads to confirm a refusal, should each give another reason.
const MOST_REREADS: usize = 3;

/// Holds the project's only branch on check mode.
pub(crate) fn drive<R: Resource>(
    resource: &R,
    api: &mut R::Api,
    check_mode: bool,
    journal: &mut Journal,
) -> Result<(), Failure> {
    let mut observed = resource.observe(api.reader())?;
    if check_mode {
        let plan = confirmed_plan(resource, api, &mut observed, |_| false)?;
        predict(resource, &observed, plan, journal)
    } else {
        converge(resource, api, observed, journal)
    }
}

/// Reads made at different moments can add up to a state that never was, such as another run's
/// volume without the Service that it made first. So a refusal must outlast a fresh read.
fn confirmed_plan<R: Resource>(
    resource: &R,
    api: &mut R::Api,
    observed: &mut R::Observed,
    is_urgent: fn(&Plan<R::Action>) -> bool,
) -> Result<Plan<R::Action>, Failure> {
    let mut plan = resource.plan(observed);
    let mut earlier = Vec::new();
    for _ in 0..MOST_REREADS {
        let objections = [plan.refusals.as_slice(), &plan.missing].concat();
        if objections.is_empty() || objections == earlier || is_urgent(&plan) {
            break;
        }
        earlier = objections;
        api.forget();
        *observed = resource.observe(api.reader())?;
        plan = resource.plan(observed);
    }
    Ok(plan)
}

fn predict<R: Resource>(
    resource: &R,
    observed: &R::Observed,
    mut plan: Plan<R::Action>,
    journal: &mut Journal,
) -> Result<(), Failure> {
    journal.changes.are_predicted = true;
    let record = |steps: Vec<Step<R::Action>>, journal: &mut Journal| {
        for step in steps {
            journal.changes.record(step.change);
            note(step.consequence, journal);
        }
    };
    record(std::mem::take(&mut plan.protections), journal);
    let assumed = std::mem::take(&mut plan.missing);
    plan.refusals.extend(plan.doubts.iter().filter_map(Verdict::reason).map(str::to_owned));
    accept(&mut plan, journal)?;
    journal.warnings.extend(
        assumed.iter().map(|what| format!("{what} Check mode assumes an earlier task sees to it.")),
    );
    plan.into_stages().for_each(|stage| record(stage, journal));

    if journal.changes.is_empty() && resource.patience().until_usable {
        // Only a warning, since an earlier task may be what would make the object usable.
        for verdict in resource.assess(observed) {
            note(verdict, journal);
        }
    }
    journal.set_output(resource.report(observed, &journal.changes));
    Ok(())
}

fn converge<R: Resource>(
    resource: &R,
    api: &mut R::Api,
    mut observed: R::Observed,
    journal: &mut Journal,
) -> Result<(), Failure> {
    let patience = resource.patience();
    let mut waiter = Waiter::new(patience.timeout);
    let mut rounds = Rounds::default();
    let (ending, has_steps_left) = loop {
        let mut plan =
            confirmed_plan(resource, api, &mut observed, |plan| !plan.protections.is_empty())?;
        if !plan.protections.is_empty() {
            rounds.take(plan.protections, api, journal)?;
            observed = resource.observe(api.reader())?;
            continue;
        }
        match accept(&mut plan, journal) {
            Err(refusal) if journal.changes.is_empty() => return Err(refusal),
            Err(refusal) => break (Err(refusal), true),
            Ok(()) => {}
        }
        let mut verdicts = std::mem::take(&mut plan.doubts);
        // After the first write, keep going: otherwise two runs could wait for each other.
        let may_write = verdicts.is_empty() || !journal.changes.is_empty();
        let stage = plan.into_stages().next().unwrap_or_default();
        let has_steps_left = !stage.is_empty();
        let (held, due): (Vec<_>, Vec<_>) =
            stage.into_iter().partition(|step| !step.held_by.is_empty());

        if may_write && !due.is_empty() {
            rounds.take(due, api, journal)?;
            observed = resource.observe(api.reader())?;
            continue;
        }

        verdicts.extend(held.into_iter().flat_map(|step| step.held_by));
        if verdicts.is_empty() && patience.until_usable {
            verdicts = resource.assess(&observed);
        }
        if verdicts.iter().all(Verdict::is_done) {
            for verdict in verdicts {
                note(verdict, journal);
            }
            let mut trial = Trial { api, warnings: &mut journal.warnings };
            break (resource.verify(&observed, &mut trial), false);
        }
        match waiter.next_observation(resource, api, &verdicts) {
            Ok(next) => (observed, rounds.count) = (next, 0),
            Err(failure) => break (Err(failure), has_steps_left),
        }
    };
    if R::REPORTS_WHAT_IS_STORED || !has_steps_left {
        journal.set_output(resource.report(&observed, &journal.changes));
    }
    ending
}

/// Makes and removes scratch objects, which count as no change.
pub struct Trial<'a, A> {
    api: &'a mut A,
    warnings: &'a mut BTreeSet<String>,
}

impl<A: Api> Trial<'_, A> {
    pub fn converge(&mut self, scratch: &impl Resource<Api = A>) -> Result<(), Failure> {
        let observed = scratch.observe(self.api.reader())?;
        converge(scratch, self.api, observed, &mut Journal::default())
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.insert(warning);
    }
}

/// Stops at a refused plan. Its warnings are dropped, being about steps that will not be taken.
fn accept<A>(plan: &mut Plan<A>, journal: &mut Journal) -> Result<(), Failure> {
    if let Some(reasons) = [&plan.refusals, &plan.missing].into_iter().find(|it| !it.is_empty()) {
        return Err(Failure::new(text::lines(reasons)));
    }
    journal.warnings.extend(plan.warnings.drain(..));
    Ok(())
}

fn note(verdict: Verdict, journal: &mut Journal) {
    match verdict {
        Verdict::Done => {}
        Verdict::DoneWithNote(note) => journal.notes.push(note),
        Verdict::DoneWithWarning(why) | Verdict::Pending(why) | Verdict::Failed { why, .. } => {
            journal.warnings.insert(why);
        }
    }
}

/// Bounds the writes of a run.
#[derive(Default)]
struct Rounds {
    count: usize,
    /// How many times each change was made, by its hash.
    repeats: HashMap<u64, usize>,
}

impl Rounds {
    fn take<A: Action<S>, S>(
        &mut self,
        steps: Vec<Step<A>>,
        api: &mut S,
        journal: &mut Journal,
    ) -> Result<(), Failure> {
        self.admit(steps.iter().map(|step| &step.change))?;
        let (effects, actions): (Vec<_>, Vec<_>) =
            steps.into_iter().map(|step| ((step.change, step.consequence), step.action)).unzip();
        self.record(effects, A::apply(&actions, api), journal)
    }

    fn admit<'a>(&mut self, mut changes: impl Iterator<Item = &'a Change>) -> Result<(), Failure> {
        self.count += 1;
        let unsettled = changes
            .find(|change| self.count > MOST_ROUNDS || self.times_made(change) >= MOST_REPEATS);
        unsettled.map_or(Ok(()), |Change { subject, after, .. }| {
            Err(Failure::new(format!(
                "The change to {subject} ({}) does not hold: something else keeps changing it. \
                 Look for a controller, a policy or another run that manages the same object.",
                text::all_of(after.keys()),
            )))
        })
    }

    fn times_made(&self, change: &Change) -> usize {
        self.repeats.get(&self.repeats.hasher().hash_one(change)).copied().unwrap_or(0)
    }

    fn record(
        &mut self,
        effects: Vec<(Change, Verdict)>,
        outcomes: Vec<Outcome>,
        journal: &mut Journal,
    ) -> Result<(), Failure> {
        let mut failures = Vec::new();
        for ((change, consequence), outcome) in effects.into_iter().zip(outcomes) {
            match outcome {
                Outcome::Applied => {
                    let times = self.times_made(&change) + 1;
                    self.repeats.insert(self.repeats.hasher().hash_one(&change), times);
                    if times == 1 {
                        journal.changes.record(change);
                        note(consequence, journal);
                    }
                }
                Outcome::Raced => tracing::debug!("{} changed meanwhile", change.subject),
                Outcome::Failed(failure) => failures.push(failure),
                Outcome::FailedPartway(failure) => {
                    journal.left_partway = true;
                    failures.push(failure);
                }
            }
        }
        Failure::if_any(failures)
    }
}
