//! When the broker ends: with its play, and at the latest with the playbook's process.

use std::{ffi::OsString, fs, path::PathBuf, time::Duration};

use rustix::process::{Pid, test_kill_process};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

pub(super) struct Lifetime {
    playbook: Pid,
    /// Its socket, and the play's witness.
    paths: Vec<PathBuf>,
}

impl Lifetime {
    pub(super) fn parse(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        let playbook = Pid::from_raw(words.next()?.to_str()?.parse().ok()?)?;
        Some(Self { playbook, paths: words.map(PathBuf::from).collect() })
    }

    pub(super) async fn end(&self) {
        let mut ticks = tokio::time::interval(POLL_INTERVAL);
        while self.paths.iter().all(|it| it.exists()) && is_running(self.playbook) {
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
