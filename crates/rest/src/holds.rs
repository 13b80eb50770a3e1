//! Writes that are not to be sent again just yet.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use slipway_module::Verdict;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// A planner puts each on the step that it is for, which it knows by its request's action.
#[derive(Clone, Debug, Default)]
pub struct Holds {
    /// Each with its end, if it has one.
    held: HashMap<String, (Verdict, Option<Instant>)>,
    pauses: HashMap<String, u32>,
}

impl Holds {
    /// For a write that was taken, and whose effect a read may be slow to show.
    pub fn keep(&mut self, action: &str, verdict: Verdict) {
        self.held.insert(action.to_owned(), (verdict, None));
    }

    /// For a write that was refused for now. Returns how often it has been, each time for longer.
    pub fn pause(&mut self, action: &str, verdict: Verdict) -> u32 {
        let earlier = self.pauses.entry(action.to_owned()).or_default();
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(*earlier)).min(LONGEST_PAUSE);
        self.held.insert(action.to_owned(), (verdict, Some(Instant::now() + pause)));
        *earlier += 1;
        *earlier
    }

    /// Call it only after a wait, so that the driver has seen each verdict and can time its grace.
    pub fn lift_lapsed(&mut self) {
        self.held.retain(|_, (_, end)| end.is_none_or(|end| Instant::now() < end));
    }

    pub fn of(&self, action: &str) -> Option<Verdict> {
        self.held.get(action).map(|(verdict, _)| verdict.clone())
    }
}
