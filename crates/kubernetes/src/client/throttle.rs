//! Limits concurrent writes. Each 429 lowers the limit by one, and it then recovers slowly.

use std::cell::Cell;

use http::StatusCode;
use slipway_http::Cause;
use tokio::sync::Semaphore;

use super::CONCURRENCY;

/// The limit rises by one after this many consecutive writes without a 429.
const RECOVERY_STREAK: usize = 50;

pub(super) struct Throttle {
    slots: Semaphore,
    limit: Cell<usize>,
    streak: Cell<usize>,
}

impl Throttle {
    pub(super) fn new() -> Self {
        Self { slots: Semaphore::new(CONCURRENCY), limit: CONCURRENCY.into(), streak: 0.into() }
    }

    pub(super) async fn admit<T>(
        &self,
        attempt: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let slot = self.slots.acquire().await.expect("it is never closed");
        let reply = attempt.await;
        let is_throttled =
            reply.as_ref().is_err_and(|it| it.code() == Some(StatusCode::TOO_MANY_REQUESTS));
        let (limit, streak) =
            (self.limit.get(), if is_throttled { 0 } else { self.streak.get() + 1 });
        self.streak.set(streak % RECOVERY_STREAK);
        if is_throttled && limit > 1 {
            slot.forget();
            self.limit.set(limit - 1);
        } else if streak == RECOVERY_STREAK && limit < CONCURRENCY {
            self.slots.add_permits(1);
            self.limit.set(limit + 1);
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use std::future::{pending, ready};

    use futures_util::FutureExt;
    use http::HeaderMap;
    use slipway_http::Rejection;

    use super::*;

    fn answer(throttle: &Throttle, times: usize, code: StatusCode) {
        let cause = Rejection::new(String::new(), code, &HeaderMap::new(), b"").explained(None);
        for _ in 0..times {
            let reply = if code.is_success() { Ok(()) } else { Err(cause.clone()) };
            throttle.admit(ready(reply)).now_or_never().unwrap().ok();
        }
    }

    fn admitted_at_once(throttle: &Throttle) -> usize {
        let started = Cell::new(0);
        let attempt = || async {
            started.set(started.get() + 1);
            pending::<Result<(), Cause>>().await
        };
        let mut writes: Vec<_> = (0..100).map(|_| Box::pin(throttle.admit(attempt()))).collect();
        assert!(writes.iter_mut().all(|write| write.now_or_never().is_none()));
        started.get()
    }

    #[test]
    fn the_limit_drops_to_one_and_recovers_fully() {
        let throttle = Throttle::new();
        for (times, code, limit) in [
            (3, StatusCode::CONFLICT, CONCURRENCY),
            (3, StatusCode::TOO_MANY_REQUESTS, CONCURRENCY - 3),
            (100, StatusCode::TOO_MANY_REQUESTS, 1),
            (RECOVERY_STREAK - 1, StatusCode::CREATED, 1),
            (1, StatusCode::CREATED, 2),
            (100 * RECOVERY_STREAK, StatusCode::CREATED, CONCURRENCY),
        ] {
            answer(&throttle, times, code);
            assert_eq!(admitted_at_once(&throttle), limit);
        }
    }
}
