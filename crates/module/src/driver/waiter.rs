//! All of a run's waiting: the timeout, the grace period for failures, and progress lines.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use super::pace::Pace;
use crate::{Api, Failure, Verdict, clock, text};

/// How often to check the clock while nothing changes.
const TICK: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// The poll interval while a step is delayed. A delay usually runs its full length anyway.
const DELAYED_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Short delays and unsettled reads are a normal part of a write, so they are allowed this long
/// even if the timeout is shorter.
const SETTLING_TIME: Duration = Duration::from_secs(10);
/// The minimum interval between progress lines. A shorter wait prints nothing.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);
/// An unchanged progress line is repeated this often, to show that the module is still running.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub(super) trait Observe<A: Api, T>: Fn(&A::Reader) -> Result<T, Failure> {}
impl<A: Api, T, F: Fn(&A::Reader) -> Result<T, Failure>> Observe<A, T> for F {}

/// The reasons for one wait, and its limits.
struct Wait<'a> {
    reasons: Vec<&'a str>,
    timeout: Duration,
    /// When a delayed step becomes due.
    wake_at: Option<Instant>,
    outage: Option<Failure>,
}

pub(super) struct Waiter {
    timeout: Duration,
    started: Option<Instant>,
    pace: Pace,
    failing_since: Option<Instant>,
    /// Whether the latest observation bypassed the cache in order to confirm a failure.
    is_confirmed: bool,
    /// The last progress line, and how far into the wait it was printed.
    shown: (String, Duration),
}

impl Waiter {
    pub(super) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            started: None,
            pace: Pace::new(),
            failing_since: None,
            is_confirmed: false,
            shown: Default::default(),
        }
    }

    /// Call after a write, because its effect may be visible soon.
    pub(super) fn reset_poll_interval(&mut self) {
        self.pace = Pace::new();
    }

    /// Observes, and retries while the read is [unsettled](Failure::unsettled).
    pub(super) fn observe<A: Api, T>(
        &mut self,
        api: &mut A,
        observe: &impl Observe<A, T>,
    ) -> Result<T, Failure> {
        let (mut last, mut since) = (None, clock::now());
        loop {
            let failure = match observe(api.reader()) {
                Ok(observed) => return Ok(observed),
                Err(failure) => failure,
            };
            let Some(grace) = failure.grace() else { return Err(failure) };
            if last.replace(failure.clone()).as_ref() != Some(&failure) {
                since = clock::now();
            }
            if clock::since(since) >= grace {
                return Err(failure);
            }
            let (cause, timeout) = (failure.to_string(), self.timeout.max(SETTLING_TIME));
            let wait = Wait { reasons: vec![&cause], timeout, wake_at: None, outage: None };
            while !self.tick(api, &wait)? {}
        }
    }

    /// Waits for a change and observes again. Fails when a grace period or the timeout expires.
    pub(super) fn next_observation<A: Api, T>(
        &mut self,
        api: &mut A,
        observe: &impl Observe<A, T>,
        verdicts: &[Verdict],
        wake_at: Option<Instant>,
        is_cleaning_up: bool,
    ) -> Result<T, Failure> {
        let started = *self.started.get_or_insert_with(clock::now);
        let min_timeout = match wake_at.map(|at| at.saturating_duration_since(started)) {
            Some(due) if is_cleaning_up => due + SETTLING_TIME,
            Some(due) if due < SETTLING_TIME => SETTLING_TIME,
            _ => Duration::ZERO,
        };
        let unmet = verdicts.iter().filter(|verdict| !verdict.is_done());
        let mut wait = Wait {
            reasons: distinct(unmet.filter_map(Verdict::reason)),
            timeout: self.timeout.max(min_timeout),
            wake_at,
            outage: None,
        };
        let is_confirmed = std::mem::take(&mut self.is_confirmed);
        loop {
            match self.fail_after_grace(verdicts) {
                // Confirm with a fresh read. Events about different objects can arrive out of
                // order: a claim may name its new volume before the volume appears.
                Err(_) if !is_confirmed => {
                    self.is_confirmed = true;
                    api.clear_cache();
                    return self.observe(api, observe);
                }
                verdict => verdict?,
            }
            let news = self
                .tick(api, &wait)
                .and_then(|changed| changed.then(|| self.observe(api, observe)).transpose());
            match news {
                Ok(Some(observed)) => return Ok(observed),
                Ok(None) => {}
                Err(failure) if failure.is_transient() => {
                    // Without this, an expired delay would retry the server with no pause.
                    wait.wake_at = wait.wake_at.map(|at| at.max(clock::now() + TICK));
                    wait.outage = Some(failure);
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// Blocks briefly. Returns whether to observe again.
    fn tick<A: Api>(&mut self, api: &mut A, wait: &Wait<'_>) -> Result<bool, Failure> {
        let waited = clock::since(*self.started.get_or_insert_with(clock::now));
        self.show_progress(&wait.reasons, waited);
        if waited >= wait.timeout {
            return Err(wait.timed_out());
        }
        let until_due = wait.wake_at.map(|at| at.saturating_duration_since(clock::now()));
        let limit = wait.timeout.saturating_sub(waited).min(TICK).min(until_due.unwrap_or(TICK));
        let gap = if wait.wake_at.is_some() { DELAYED_POLL_INTERVAL } else { POLL_INTERVAL };
        let changed = match api.watch() {
            Some(watch) => watch.await_change(limit)?,
            None => self.pace.await_poll(gap, limit),
        };
        Ok(changed || wait.wake_at.is_some_and(|at| at <= clock::now()))
    }

    fn fail_after_grace(&mut self, verdicts: &[Verdict]) -> Result<(), Failure> {
        let failing = verdicts.iter().filter_map(|verdict| match verdict {
            Verdict::Failed { why, grace } => Some((why, *grace)),
            _ => None,
        });
        let Some(shortest_grace) = failing.clone().map(|(_, grace)| grace).min() else {
            self.failing_since = None;
            return Ok(());
        };
        if clock::since(*self.failing_since.get_or_insert_with(clock::now)) < shortest_grace {
            return Ok(());
        }
        Err(Failure::new(text::lines(distinct(failing.map(|(why, _)| why.as_str())))))
    }

    fn show_progress(&mut self, reasons: &[&str], waited: Duration) {
        let line = match reasons {
            [] => return,
            [only] => (*only).to_owned(),
            [first, rest @ ..] => format!("{first} ({} more to wait for)", rest.len()),
        };
        let (last_line, last_shown) = &self.shown;
        let gap = if line == *last_line { HEARTBEAT } else { PROGRESS_INTERVAL };
        if waited >= *last_shown + gap {
            tracing::info!("waiting {} s: {line}", waited.as_secs());
            self.shown = (line, waited);
        }
    }
}

impl Wait<'_> {
    fn timed_out(&self) -> Failure {
        let outage =
            self.outage.as_ref().map(|it| format!(" That status may be out of date. {it}"));
        Failure::new(format!(
            "Stopped waiting after {} s (wait_timeout). {}{}",
            self.timeout.as_secs(),
            text::lines(&self.reasons),
            outage.unwrap_or_default(),
        ))
    }
}

/// Removes duplicates, because several steps may wait for the same reason.
fn distinct<'a>(reasons: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    reasons.filter(|reason| seen.insert(*reason)).collect()
}
