//! Values that the tasks of a play share: tokens, and what a server has said about its API.

use std::{
    io::{self, Write},
    os::unix::net::UnixStream,
    time::{Duration, SystemTime},
};

use serde::{Serialize, de::DeserializeOwned};

use super::socket::{self, ANSWER_TIMEOUT};
use crate::{
    Digest,
    protocol::{Call, frame, json_frame, read_frame_blocking},
};

/// How long to wait for another task's sign-in. This is longer than a credential plugin may take.
const LOCK_TIMEOUT: Duration = Duration::from_secs(90);
/// A value is dropped a tenth of its life before it expires, but no earlier than this.
const MAX_MARGIN: Duration = Duration::from_mins(1);

pub struct Obtained<T> {
    pub value: T,
    /// Whether it came from another task.
    pub is_reused: bool,
}

/// Returns the play's value for the key, or else makes one, which also gives its expiry. While one
/// task makes it, the others wait. A value that is not usable, such as a refused token, is deleted.
pub fn obtain<T: Serialize + DeserializeOwned, E>(
    key: Digest,
    is_usable: impl Fn(&T) -> bool,
    make: impl FnOnce() -> Result<(T, Option<SystemTime>), E>,
) -> Result<Obtained<T>, E> {
    let kept = || recall(key).filter(&is_usable).map(|value| Obtained { value, is_reused: true });
    if let Some(kept) = kept() {
        return Ok(kept);
    }
    let lock = lock_or_wait(key);
    if let Some(kept) = kept() {
        return Ok(kept);
    }
    if lock.is_some() {
        put(key, &[]);
    }
    let (value, expiry) = make()?;
    remember(key, &value, expiry);
    Ok(Obtained { value, is_reused: false })
}

pub fn recall<T: DeserializeOwned>(key: Digest) -> Option<T> {
    let (answer, _) = call(&json_frame(&Call::Get(key)))?;
    let (value, until): (T, Option<SystemTime>) = serde_json::from_slice(&answer).ok()?;
    until.is_none_or(|until| SystemTime::now() < until).then_some(value)
}

pub fn remember(key: Digest, value: &impl Serialize, expiry: Option<SystemTime>) {
    let until = expiry.map(|expiry| usable_until(expiry, SystemTime::now()));
    put(key, &serde_json::to_vec(&(value, until)).unwrap_or_default());
}

fn usable_until(expiry: SystemTime, now: SystemTime) -> SystemTime {
    expiry - (expiry.duration_since(now).unwrap_or_default() / 10).min(MAX_MARGIN)
}

fn put(key: Digest, value: &[u8]) {
    call(&[json_frame(&Call::Put(key)), frame(value)].concat());
}

/// A task that had to wait does not keep the lock. Otherwise, if signing in fails slowly, the
/// waiting tasks would take turns to fail.
fn lock_or_wait(key: Digest) -> Option<UnixStream> {
    let (answer, mut stream) = call(&json_frame(&Call::Lock(key)))?;
    if serde_json::from_slice(&answer).ok()? {
        return Some(stream);
    }
    stream.set_read_timeout(Some(LOCK_TIMEOUT)).ok()?;
    read_frame_blocking(&mut stream).ok();
    None
}

fn call(frames: &[u8]) -> Option<(Vec<u8>, UnixStream)> {
    let exchange = |mut stream: UnixStream| -> io::Result<_> {
        stream.set_read_timeout(Some(ANSWER_TIMEOUT))?;
        stream.set_write_timeout(Some(ANSWER_TIMEOUT))?;
        stream.write_all(frames)?;
        Ok((read_frame_blocking(&mut stream)?, stream))
    };
    exchange(socket::connect()?).map_err(socket::give_up).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_dropped_shortly_before_it_expires() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        for (expiry, until) in [(4600, 4540), (1020, 1018), (1000, 1000), (400, 400)] {
            assert_eq!(usable_until(at(expiry), at(1000)), at(until));
        }
    }
}
