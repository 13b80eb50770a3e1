//! Decides when to retry a request and when to renew credentials. There is no I/O here.

use std::{cell::Cell, time::Duration};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use http::StatusCode;

use crate::{Cause, Error};

/// No retry starts later than this after the first attempt.
const RETRY_WINDOW: Duration = Duration::from_secs(30);
const FIRST_DELAY: Duration = Duration::from_millis(50);
const MAX_RETRIES: usize = 5;

/// Whether a request does harm if it takes effect twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repetition {
    Harmless,
    /// The request is retried only if no earlier attempt can have had an effect.
    Harmful,
}

/// The retry state of one request.
pub(crate) struct Attempts<'a> {
    action: &'a str,
    repetition: Repetition,
    delays: ExponentialBackoff,
    in_doubt: bool,
}

impl<'a> Attempts<'a> {
    pub(crate) fn new(action: &'a str, repetition: Repetition) -> Self {
        let backoff = ExponentialBuilder::new().with_min_delay(FIRST_DELAY).with_jitter();
        let delays = backoff.with_max_times(MAX_RETRIES).build();
        Self { action, repetition, delays, in_doubt: false }
    }

    /// Returns the pause before the next attempt, or the final error if there is no retry.
    pub(crate) fn after(&mut self, cause: Cause, elapsed: Duration) -> Result<Duration, Error> {
        self.in_doubt |= cause.may_have_applied();
        let is_safe = self.repetition == Repetition::Harmless || !self.in_doubt;
        let asked = cause.rejection().map(|it| it.retry_after).unwrap_or_default();
        // Add the backoff to Retry-After, so requests that were refused together do
        // not retry together.
        match self.delays.next().map(|delay| asked + delay) {
            Some(pause) if cause.is_transient() && is_safe && elapsed + pause < RETRY_WINDOW => {
                Ok(pause)
            }
            _ => Err(Error { action: self.action.to_owned(), cause, in_doubt: self.in_doubt }),
        }
    }
}

/// A 401 for credentials that worked earlier means that they have expired. They are renewed and the
/// request is retried once. That is safe for any request, because the server did not act on it.
pub struct Renewal {
    have_worked: Cell<bool>,
}

impl Renewal {
    /// A token that was just issued, or that an earlier task used, counts as having worked.
    pub fn new(have_worked: bool) -> Self {
        Self { have_worked: have_worked.into() }
    }

    /// Records a reply's status code, and returns whether to renew the credentials.
    pub fn is_due_after(&self, code: StatusCode) -> bool {
        let is_refused = code == StatusCode::UNAUTHORIZED;
        self.have_worked.set(self.have_worked.get() || !is_refused);
        is_refused && self.have_worked.get()
    }
}

#[cfg(test)]
mod tests {
    use http::{HeaderMap, header};

    use super::*;
    use crate::Rejection;

    fn rejection(code: u16, retry_after: u32) -> Rejection {
        let headers = HeaderMap::from_iter([(header::RETRY_AFTER, retry_after.into())]);
        Rejection::new("server".into(), code.try_into().unwrap(), &headers, b"")
    }

    fn answered(code: u16) -> Cause {
        rejection(code, 0).explained(None)
    }

    /// How many attempts are made if each fails with `cause`, and whether one may
    /// have been applied.
    fn ending(cause: &Cause, repetition: Repetition) -> (usize, bool) {
        let mut attempts = Attempts::new("try", repetition);
        (1..100)
            .find_map(|nth| {
                Some((nth, attempts.after(cause.clone(), Duration::ZERO).err()?.in_doubt))
            })
            .unwrap()
    }

    #[test]
    fn a_transient_error_is_retried_unless_that_could_do_harm() {
        let (server, why) = (String::new, String::new);
        let mut mistake = rejection(500, 0);
        mistake.is_permanent = true;
        for (cause, harmless, harmful, in_doubt) in [
            (answered(429), 6, 6, false),
            (Cause::Unreachable { server: server(), why: why() }, 6, 6, false),
            (answered(500), 6, 1, true),
            (answered(504), 6, 1, true),
            (Cause::Interrupted { server: server(), why: why() }, 6, 1, true),
            (answered(550), 1, 1, true),
            (Cause::BrokerLost, 1, 1, true),
            (mistake.explained(None), 1, 1, false),
            (answered(409), 1, 1, false),
            (Cause::Untrusted { server: server(), why: why() }, 1, 1, false),
        ] {
            assert_eq!(ending(&cause, Repetition::Harmless), (harmless, in_doubt), "{cause}");
            assert_eq!(ending(&cause, Repetition::Harmful), (harmful, in_doubt), "{cause}");
        }
    }

    #[test]
    fn an_attempt_stays_in_doubt_after_a_later_refusal() {
        let mut attempts = Attempts::new("try", Repetition::Harmless);
        attempts.after(answered(502), Duration::ZERO).unwrap();
        assert!(attempts.after(answered(409), Duration::ZERO).unwrap_err().in_doubt);
    }

    #[test]
    fn retry_after_is_obeyed_with_jitter_unless_it_ends_outside_the_window() {
        let pause = |asked, elapsed| {
            let cause = rejection(429, asked).explained(None);
            Attempts::new("try", Repetition::Harmful).after(cause, Duration::from_secs(elapsed))
        };
        assert!((2050..=2100).contains(&pause(2, 0).unwrap().as_millis()));
        assert!(pause(2, 28).is_err() && pause(u32::MAX, 0).is_err());
    }

    #[test]
    fn only_credentials_that_have_worked_are_renewed() {
        let renewal = Renewal::new(false);
        let codes = [401, 401, 404, 401].map(|code| StatusCode::from_u16(code).unwrap());
        assert_eq!(codes.map(|code| renewal.is_due_after(code)), [false, false, false, true]);
    }
}
