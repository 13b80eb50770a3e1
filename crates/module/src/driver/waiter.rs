//! The clock of a run: its time-out, the grace given to a failure, and progress lines.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use crate::{Api, Failure, Resource, Verdict, text};

/// How often the clock is looked at while nothing changes.
const TICK: Duration = Duration::from_millis(500);
/// Short waits print nothing, and a busy one at most a line this often.
const PROGRESS_GAP: Duration = Duration::from_secs(2);
/// A line this often shows that a quiet wait is alive.
const HEARTBEAT: Duration = Duration::from_secs(30);

pub(super) struct Waiter {
    timeout: Duration,
    started: Option<Instant>,
    failing_since: Option<Instant>,
    /// Whether the latest observation was read afresh to confirm a failure.
    is_confirmed: bool,
    /// The last progress line, and how far into the wait it was printed.
    shown: (String, Duration),
}

impl Waiter {
    pub(super) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            started: None,
            failing_since: None,
            is_confirmed: false,
            shown: Default::default(),
        }
    }

    /// Waits until there is something new to see, or fails if these verdicts have stood too long.
    pub(super) fn next_observation<R: Resource>(
        &mut self,
        resource: &R,
        api: &mut R::Api,
        verdicts: &[Verdict],
    ) -> Result<R::Observed, Failure> {
        let started = *self.started.get_or_insert_with(Instant::now);
        let unmet = verdicts.iter().filter(|verdict| !verdict.is_done());
        let reasons = distinct(unmet.filter_map(Verdict::reason));
        let mut outage: Option<Failure> = None;
        let is_confirmed = std::mem::take(&mut self.is_confirmed);
        loop {
            match self.fail_after_grace(verdicts) {
                // News of different objects can arrive out of order: a claim may name its new
                // volume before that is seen to exist.
                Err(_) if !is_confirmed => {
                    self.is_confirmed = true;
                    api.forget();
                    return resource.observe(api.reader());
                }
                verdict => verdict?,
            }
            let waited = started.elapsed();
            self.show_progress(&reasons, waited);
            if waited >= self.timeout {
                return Err(self.timed_out(&reasons, outage));
            }

            let limit = self.timeout.saturating_sub(waited).min(TICK);
            let news = api
                .await_change(limit)
                .and_then(|changed| changed.then(|| resource.observe(api.reader())).transpose());
            match news {
                Ok(Some(observed)) => return Ok(observed),
                Ok(None) => {}
                Err(failure) if failure.is_transient() => outage = Some(failure),
                Err(failure) => return Err(failure),
            }
        }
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
        if self.failing_since.get_or_insert_with(Instant::now).elapsed() < shortest_grace {
            return Ok(());
        }
        Err(Failure::new(text::lines(distinct(failing.map(|(why, _)| why.as_str())))))
    }

    fn timed_out(&self, reasons: &[&str], outage: Option<Failure>) -> Failure {
        let outage = outage.map(|outage| format!(" That may be out of date. {outage}"));
        Failure::new(format!(
            "Stopped waiting after {} s (wait_timeout). {}{}",
            self.timeout.as_secs(),
            text::lines(reasons),
            outage.unwrap_or_default(),
        ))
    }

    fn show_progress(&mut self, reasons: &[&str], waited: Duration) {
        let line = match reasons {
            [] => return,
            [only] => (*only).to_owned(),
            [first, rest @ ..] => format!("{first} ({} more to wait for)", rest.len()),
        };
        let (last_line, last_shown) = &self.shown;
        let gap = if line == *last_line { HEARTBEAT } else { PROGRESS_GAP };
        if waited >= *last_shown + gap {
            tracing::info!("waiting {} s: {line}", waited.as_secs());
            self.shown = (line, waited);
        }
    }
}

/// Several steps may be held by one cause.
fn distinct<'a>(reasons: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    reasons.filter(|reason| seen.insert(*reason)).collect()
}
