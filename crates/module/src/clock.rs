//! The clock behind every wait and timeout, so that tests do not have to wait in real time.

use std::{
    cell::Cell,
    env,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// How many times faster than real time the clock runs. A release build ignores the variable.
static SPEED: LazyLock<u32> = LazyLock::new(|| {
    let asked = cfg!(debug_assertions).then(|| env::var("SLIPWAY_CLOCK_SPEED").ok()?.parse().ok());
    asked.flatten().unwrap_or(1).max(1)
});

thread_local! {
    static SIMULATED: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub fn now() -> Instant {
    SIMULATED.get().unwrap_or_else(|| *START + START.elapsed() * *SPEED)
}

pub fn since(earlier: Instant) -> Duration {
    now().saturating_duration_since(earlier)
}

/// Converts a duration on this clock to real time, for a timeout enforced by a socket or a runtime.
pub fn in_real_time(span: Duration) -> Duration {
    span / *SPEED
}

/// Only the driver and the HTTP retries may call this. `clippy.toml` enforces that.
#[expect(clippy::disallowed_methods, reason = "every other sleep goes through this one")]
pub fn sleep(span: Duration) {
    match SIMULATED.get() {
        Some(now) => SIMULATED.set(Some(now + span)),
        None => thread::sleep(in_real_time(span)),
    }
}

/// For tests: on this thread, time advances only in `sleep`, which returns immediately.
pub fn simulate() {
    SIMULATED.set(Some(now()));
}
