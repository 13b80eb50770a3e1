//! What a module prints: progress and logs on standard error, and its result on standard output.
//!
//! A terminal merges the two streams, and Ansible then treats the first line that
//! starts like JSON as the result. So each log event and the result are one line
//! each, whatever server text they contain.

use std::{
    fmt::{self, Display, Write as _},
    io::{self, Write},
};

use serde_json::Value;
use tracing::{Level, level_filters::LevelFilter};
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::{secret, text};

/// Progress is logged at `INFO` and is always shown. `-vvv` adds `DEBUG`, and `-vvvv` adds `TRACE`.
pub(crate) fn start(verbosity: u64) {
    let level = match verbosity {
        0..=2 => Level::INFO,
        3 => Level::DEBUG,
        _ => Level::TRACE,
    };
    // Library logs are disabled, because they have not been checked for credentials.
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

/// Relies on each event arriving in a single write, so that no secret is split across two writes.
struct RedactedStderr;

impl Write for RedactedStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = text::one_line(&String::from_utf8_lossy(bytes));
        secret::redact(&mut line);
        line.push('\n');
        io::stderr().write_all(line.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

/// JSON that also escapes the non-ASCII characters that Python treats as line breaks.
pub(crate) struct JsonLine<'a>(pub(crate) &'a Value);

impl Display for JsonLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(EscapedLineEnds(f), "{}", self.0)
    }
}

struct EscapedLineEnds<W>(W);

impl<W: fmt::Write> fmt::Write for EscapedLineEnds<W> {
    fn write_str(&mut self, json: &str) -> fmt::Result {
        if json.is_ascii() {
            return self.0.write_str(json);
        }
        json.chars().try_for_each(|c| match c {
            '\u{85}' | '\u{2028}' | '\u{2029}' => write!(self.0, "\\u{:04x}", u32::from(c)),
            _ => self.0.write_char(c),
        })
    }
}
