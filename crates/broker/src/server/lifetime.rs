//! When the broker ends: with the playbook's process, or when a later play removes its socket.

use std::{ffi::OsString, fs, path::PathBuf, time::Duration};

use rustix::process::{Pid, test_kill_process};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Lifetime {
    playbook: Pid,
    socket: PathBuf,
}

impl Lifetime {
    pub(super) fn parse(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        let playbook = Pid::from_raw(words.next()?.to_str()?.parse().ok()?)?;
        Some(Self { playbook, socket: words.next()?.into() })
    }

    pub(super) async fn end(&self, has_failed: impl Fn() -> bool) {
        let mut ticks = tokio::time::interval(POLL_INTERVAL);
        while self.socket.exists() && is_running(self.playbook) && !has_failed() {
            ticks.tick().await;
        }
    }
}

/// A process that has been killed still takes signals until its parent has waited for it.
fn is_running(process: Pid) -> bool {
    let status = fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).unwrap_or_default();
    let after_name = status.rsplit(|byte| *byte == b')').next().unwrap_or_default();
    test_kill_process(process).is_ok() && !after_name.starts_with(b" Z")
}
