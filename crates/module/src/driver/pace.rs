use std::time::{Duration, Instant};

use crate::clock;

const MAX_INTERVAL: Duration = Duration::from_secs(10);

/// Decides when to poll an API that has no watches. The interval is a tenth of the time since the
/// last write, so a short wait ends promptly and a long one costs few requests.
pub(super) struct Pace {
    started: Instant,
    last_poll: Instant,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { started: clock::now(), last_poll: clock::now() }
    }

    /// Sleeps for at most `limit`. Returns whether a poll is due.
    #[expect(clippy::disallowed_methods, reason = "this is where the driver waits")]
    pub(super) fn await_poll(&mut self, min_interval: Duration, limit: Duration) -> bool {
        let gap = ((self.last_poll - self.started) / 10).clamp(min_interval, MAX_INTERVAL);
        let left = gap.saturating_sub(clock::since(self.last_poll));
        clock::sleep(left.min(limit));
        if left <= limit {
            self.last_poll = clock::now();
        }
        left <= limit
    }
}
