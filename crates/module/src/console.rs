//! Standard error: progress and logs. The action plugin shows each line as it arrives.

use std::io::{self, Write};

use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::secret;

/// Progress is logged at `INFO` and always shows; `-vvv` adds `DEBUG`, and `-vvvv` `TRACE`.
pub(crate) fn start(verbosity: u64) {
    let level = match verbosity {
        0..=2 => Level::INFO,
        3 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // Libraries stay silent: what they log has not been checked for credentials.
    let ours = Targets::new().with_default(LevelFilter::OFF).with_target("slipway", level);
    let lines = tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(|| RedactedStderr)
        .without_time()
        .with_level(false)
        .with_target(false)
        .finish();
    lines.with(ours).init();
}

/// Relies on each event arriving in one write, so that no secret is split between two.
struct RedactedStderr;

impl Write for RedactedStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = String::from_utf8_lossy(bytes).into_owned();
        secret::redact(&mut line);
        io::stderr().write_all(line.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
