//! Retries a request according to the policy. `action` is the request's purpose, worded to follow
//! "Cannot" in an error.

#![expect(clippy::disallowed_methods, reason = "a retry is the one wait outside the driver")]

use std::time::Duration;

use slipway_module::clock;

use crate::{Cause, Error, Repetition, policy::Attempts};

pub fn blocking<T>(
    action: &str,
    repetition: Repetition,
    attempt: impl Fn() -> Result<T, Cause>,
) -> Result<T, Error> {
    let (mut attempts, started) = (Attempts::new(action, repetition), clock::now());
    loop {
        match attempt() {
            Ok(reply) => return Ok(reply),
            Err(cause) => clock::sleep(attempts.after(cause, clock::since(started))?),
        }
    }
}

/// Gives a write that may still be on its way time to take effect, before anything looks for it.
pub async fn let_arrive() {
    tokio::time::sleep(clock::in_real_time(Duration::from_secs(1))).await;
}

pub async fn on_tokio<T>(
    action: &str,
    repetition: Repetition,
    attempt: impl AsyncFn() -> Result<T, Cause>,
) -> Result<T, Error> {
    let (mut attempts, started) = (Attempts::new(action, repetition), clock::now());
    loop {
        let pause = match attempt().await {
            Ok(reply) => return Ok(reply),
            Err(cause) => attempts.after(cause, clock::since(started))?,
        };
        tokio::time::sleep(clock::in_real_time(pause)).await;
    }
}
