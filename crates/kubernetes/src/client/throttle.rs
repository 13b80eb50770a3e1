//! How many writes are in flight: one fewer for each 429, and slowly more again.

use std::cell::Cell;

use http::StatusCode;
use slipway_http::Cause;
use tokio::sync::Semaphore;

use super::CONCURRENCY;

/// After this many writes in a row that the server had room for, one more at a time is tried.
const CALM_SPELL: usize = 50;

pub(super) struct Throttle {
    slots: Semaphore,
    width: Cell<usize>,
    calm: Cell<usize>,
}

impl Throttle {
    pub(super) fn new() -> Self {
        Self { slots: Semaphore::new(CONCURRENCY), width: CONCURRENCY.into(), calm: 0.into() }
    }

    pub(super) async fn admit<T>(
        &self,
        attempt: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let slot = self.slots.acquire().await.expect("it is never closed");
        let reply = attempt.await;
        let is_crowded =
            reply.as_ref().is_err_and(|it| it.code() == Some(StatusCode::TOO_MANY_REQUESTS));
        let (width, calm) = (self.width.get(), if is_crowded { 0 } else { self.calm.get() + 1 });
        self.calm.set(calm % CALM_SPELL);
        if is_crowded && width > 1 {
            slot.forget();
            self.width.set(width - 1);
        } else if calm == CALM_SPELL && width < CONCURRENCY {
            self.slots.add_permits(1);
            self.width.set(width + 1);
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
    fn it_narrows_to_one_and_widens_to_where_it_started() {
        let throttle = Throttle::new();
        for (times, code, width) in [
            (3, StatusCode::CONFLICT, CONCURRENCY),
            (3, StatusCode::TOO_MANY_REQUESTS, CONCURRENCY - 3),
            (100, StatusCode::TOO_MANY_REQUESTS, 1),
            (CALM_SPELL - 1, StatusCode::CREATED, 1),
            (1, StatusCode::CREATED, 2),
            (100 * CALM_SPELL, StatusCode::CREATED, CONCURRENCY),
        ] {
            answer(&throttle, times, code);
            assert_eq!(admitted_at_once(&throttle), width);
        }
    }
}
