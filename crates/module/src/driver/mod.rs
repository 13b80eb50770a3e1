//! The life cycle of every module: observe, plan, apply and wait, repeated until the plan is empty
//! and the result is usable.

mod contract;
mod pace;
#[cfg(test)]
mod tests;
mod waiter;
mod writer;

use std::{mem, time::Duration};

pub use self::contract::{Module, Query, Resource, WaitPolicy};
use self::{waiter::Waiter, writer::Writer};
use crate::{Api, Failure, Ledger, Plan, Step, Verdict, journal::Journal, text};

/// Limits the fresh reads that confirm a refusal, in case each one gives a different reason.
const MAX_REREADS: usize = 3;
/// A query has no `wait_timeout`. It only waits to retry [unsettled](Failure::unsettled) reads.
const QUERY_TIMEOUT: Duration = Duration::from_mins(2);

/// A connection, and the record of what the run has sent over it.
pub(crate) struct Session<A: Api> {
    api: A,
    ledger: Ledger<A::Receipt>,
}

impl<A: Api> Session<A> {
    pub(crate) fn connect(options: A::Options) -> Result<Self, Failure> {
        let ledger = Ledger::default();
        Ok(Self { api: A::connect(options, ledger.clone())?, ledger })
    }

    pub(crate) fn answer<Q: Query<Api = A>>(&mut self, query: &Q) -> Result<Q::Output, Failure> {
        Waiter::new(QUERY_TIMEOUT).observe(&mut self.api, &|reader| query.observe(reader))
    }

    /// Contains the project's only branch on check mode.
    pub(crate) fn drive<R: Resource<Api = A>>(
        &mut self,
        resource: &R,
        check_mode: bool,
        journal: &mut Journal,
    ) -> Result<(), Failure> {
        let waiter = Waiter::new(resource.wait_policy().timeout);
        let run = Run { resource, session: self, journal, waiter, writer: Writer::default() };
        if check_mode {
            return run.predict();
        }
        run.converge().map_err(|failure| {
            if !journal.has_written() {
                return failure;
            }
            self.api.clear_cache();
            let aftermath = resource.wind_back(&mut Aside(self));
            Failure::new([vec![failure.to_string()], aftermath].concat().join("\n"))
        })
    }
}

/// Drives other resources, for a verification or after a failure. Their steps are not reported.
pub struct Aside<'a, A: Api>(&'a mut Session<A>);

impl<A: Api> Aside<'_, A> {
    pub fn reader(&self) -> &A::Reader {
        self.0.api.reader()
    }

    pub fn converge(&mut self, scratch: &impl Resource<Api = A>) -> Result<(), Failure> {
        self.0.drive(scratch, false, &mut Journal::default())
    }
}

struct Run<'a, R: Resource> {
    resource: &'a R,
    session: &'a mut Session<R::Api>,
    journal: &'a mut Journal,
    waiter: Waiter,
    writer: Writer,
}

impl<R: Resource> Run<'_, R> {
    fn predict(mut self) -> Result<(), Failure> {
        let mut observed = self.observe()?;
        let mut plan = self.confirmed_plan(&mut observed, |_| false)?;
        self.journal.changes.are_predicted = true;
        plan.protections.drain(..).for_each(|step| self.journal.record(step));
        let assumed = mem::take(&mut plan.missing);
        let temporary = plan.temporary_refusals.iter().filter_map(Verdict::reason);
        plan.refusals.extend(temporary.map(str::to_owned));
        self.accept(&mut plan)?;
        self.journal.warnings.extend(
            (assumed.iter())
                .map(|it| format!("{it} Check mode assumes an earlier task will fix this.")),
        );
        let foreseen = mem::take(&mut plan.foreseen);
        plan.into_stages().flatten().for_each(|step| self.journal.record(step));
        for step in foreseen {
            self.journal.record(step);
        }

        if self.journal.changes.is_empty() && self.resource.wait_policy().until_usable {
            // Only warn, because an earlier task that check mode skipped may make the
            // object usable.
            self.resource.assess(&observed).into_iter().for_each(|it| self.journal.note(it));
        }
        self.journal.set_output(self.resource.report(&observed, &self.journal.changes));
        Ok(())
    }

    fn converge(mut self) -> Result<(), Failure> {
        let resource = self.resource;
        let mut observed = self.observe()?;
        let (ending, has_steps_left) = loop {
            let mut plan = self.confirmed_plan(&mut observed, |it| !it.protections.is_empty())?;
            if !plan.protections.is_empty() {
                observed = self.take(plan.protections)?;
                continue;
            }
            match self.accept(&mut plan) {
                Err(refusal) if self.journal.changes.is_empty() => return Err(refusal),
                Err(refusal) => break (Err(refusal), true),
                Ok(()) => {}
            }
            let mut verdicts = mem::take(&mut plan.temporary_refusals);
            // After the first write, keep going: otherwise two runs could deadlock.
            let may_write = verdicts.is_empty() || !self.journal.changes.is_empty();
            let mut stage = plan.into_stages().next().unwrap_or_default();
            let has_steps_left = !stage.is_empty();
            let wake_at = self.session.ledger.hold_back(&mut stage);
            let (due, held): (Vec<_>, Vec<_>) = stage.into_iter().partition(Step::is_due);
            if may_write && !due.is_empty() {
                observed = self.take(due)?;
                continue;
            }

            let is_cleaning_up = held.iter().any(|step| step.is_clean_up);
            verdicts.extend(held.into_iter().flat_map(|step| step.held_by));
            if verdicts.is_empty() && resource.wait_policy().until_usable {
                verdicts = resource.assess(&observed);
            }
            if verdicts.iter().all(Verdict::is_done) {
                for verdict in verdicts {
                    self.journal.note(verdict);
                }
                break (resource.verify(&observed, &mut Aside(self.session)), false);
            }
            let (api, observe) = (&mut self.session.api, |reader: &_| resource.observe(reader));
            match self.waiter.next_observation(api, &observe, &verdicts, wake_at, is_cleaning_up) {
                Ok(next) => observed = next,
                Err(failure) => break (Err(failure), has_steps_left),
            }
            self.writer.reset_rounds();
            self.session.ledger.end_expired_pauses();
        };
        if R::REPORTS_WHAT_IS_STORED || !has_steps_left {
            self.journal.set_output(resource.report(&observed, &self.journal.changes));
        }
        ending
    }

    fn observe(&mut self) -> Result<R::Observed, Failure> {
        self.waiter.observe(&mut self.session.api, &|reader| self.resource.observe(reader))
    }

    /// Applies the steps, and returns a new observation.
    fn take(&mut self, steps: Vec<Step<R::Action>>) -> Result<R::Observed, Failure> {
        if self.writer.take(steps, self.session, self.journal)? {
            self.waiter.reset_poll_interval();
            if R::TIMES_EACH_STAGE {
                self.waiter = Waiter::new(self.resource.wait_policy().timeout);
                self.writer.reset_rounds();
            }
        }
        self.observe()
    }

    /// Reads made at different times can combine into a state that never existed,
    /// such as another run's volume without the Service that it created first. So a
    /// fresh read must confirm a refusal.
    fn confirmed_plan(
        &mut self,
        observed: &mut R::Observed,
        is_urgent: fn(&Plan<R::Action>) -> bool,
    ) -> Result<Plan<R::Action>, Failure> {
        let mut plan = self.resource.plan(observed);
        let mut earlier = Vec::new();
        for _ in 0..MAX_REREADS {
            let objections = [plan.refusals.as_slice(), &plan.missing].concat();
            if objections.is_empty() || objections == earlier || is_urgent(&plan) {
                break;
            }
            earlier = objections;
            self.session.api.clear_cache();
            *observed = self.observe()?;
            plan = self.resource.plan(observed);
        }
        Ok(plan)
    }

    /// Fails if the plan is refused. Its warnings are then dropped, because its steps will not run.
    fn accept(&mut self, plan: &mut Plan<R::Action>) -> Result<(), Failure> {
        let reasons = [&plan.refusals, &plan.missing].into_iter().find(|it| !it.is_empty());
        if let Some(reasons) = reasons {
            return Err(Failure::new(text::lines(reasons)));
        }
        self.journal.warnings.extend(plan.warnings.drain(..));
        Ok(())
    }
}
