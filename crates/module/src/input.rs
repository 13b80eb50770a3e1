//! Files that users wrote. They hold credentials, so no error quotes one.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;
use serde_saphyr::{DuplicateKeyPolicy, Error, NonFiniteFloatPolicy};

use crate::{
    limits::{MOST_BYTES, MOST_DEPTH, MOST_YAML_NODES},
    vault,
};

pub fn file(path: &Path) -> io::Result<String> {
    vault::plain_text(path, text(File::open(path)?)?)
}

pub(crate) fn text(source: impl Read) -> io::Result<String> {
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
    let text = io::read_to_string(decoded.take(MOST_BYTES as u64 + 1))?;
    if text.len() > MOST_BYTES {
        let why = format!("it is over {} MiB", MOST_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(text)
}

/// The first document. Of two equal keys the later counts, as for kubectl and for Python.
pub fn yaml<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MOST_YAML_NODES,
            max_depth: MOST_DEPTH,
            max_total_scalar_bytes: MOST_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // Else an id such as `12e4567` is refused as too large a number.
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let first = serde_saphyr::read_with_options(&mut text.as_bytes(), options).next();
    first.unwrap_or_else(|| Ok(T::default())).map_err(|error| {
        let at =
            error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
        if is_over_a_limit(&error) {
            format!(
                "with its aliases expanded, it has over {MOST_YAML_NODES} values, {MOST_DEPTH} \
                 levels or {} MiB",
                MOST_BYTES >> 20,
            )
        } else {
            format!("it is malformed{}", at.unwrap_or_default())
        }
    })
}

fn is_over_a_limit(error: &Error) -> bool {
    match error {
        Error::AliasError { error, .. } => is_over_a_limit(error),
        other => matches!(other, Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. }),
    }
}

/// A name or a path for a message, unless it looks like a file's contents given in its place.
pub fn quotable(name: &str) -> &str {
    const LONGEST: usize = 150;
    if name.len() > LONGEST || name.trim().contains(['\n', '{']) { "(not shown)" } else { name }
}
