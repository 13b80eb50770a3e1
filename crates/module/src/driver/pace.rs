use std::time::{Duration, Instant};

use crate::clock;

const LONGEST_GAP: Duration = Duration::from_secs(10);

/// When to poll an API that has no watches: at a tenth of the time since the last write, so that a
/// short wait ends promptly and a long one costs few requests.
pub(super) struct Pace {
    started: Instant,
    last_poll: Instant,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { started: clock::now(), last_poll: clock::now() }
    }

    /// Sleeps for at most `limit`, and says whether a poll is now due.
    #[expect(clippy::disallowed_methods, reason = "this is where the driver waits")]
    pub(super) fn await_poll(&mut self, shortest_gap: Duration, limit: Duration) -> bool {
        let gap = ((self.last_poll - self.started) / 10).clamp(shortest_gap, LONGEST_GAP);
        let left = gap.saturating_sub(clock::since(self.last_poll));
        clock::sleep(left.min(limit));
        if left <= limit {
            self.last_poll = clock::now();
        }
        left <= limit
    }
}
