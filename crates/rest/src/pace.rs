use std::{
    thread,
    time::{Duration, Instant},
};

const SHORTEST_GAP: Duration = Duration::from_millis(200);
const LONGEST_GAP: Duration = Duration::from_secs(10);

/// When to poll an API that has no watches: at a tenth of the time waited so far, so that a short
/// wait ends promptly and a long one costs few requests.
#[derive(Debug)]
pub struct Pace {
    started: Instant,
    last: Instant,
}

impl Default for Pace {
    fn default() -> Self {
        Self { started: Instant::now(), last: Instant::now() }
    }
}

impl Pace {
    /// Sleeps for at most `limit`, and says whether a poll is now due.
    pub fn rest(&mut self, limit: Duration) -> bool {
        let gap = ((self.last - self.started) / 10).clamp(SHORTEST_GAP, LONGEST_GAP);
        let left = gap.saturating_sub(self.last.elapsed());
        thread::sleep(left.min(limit));
        if left <= limit {
            self.last = Instant::now();
        }
        left <= limit
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}
