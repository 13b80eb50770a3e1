//! Reads the user's files. They may contain credentials, so errors never quote their contents.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::DeserializeOwned;
use serde_saphyr::{DuplicateKeyPolicy, Error, NonFiniteFloatPolicy};

use crate::{
    limits::{MAX_BYTES, MAX_DEPTH, MAX_YAML_NODES},
    vault,
};

pub fn file(path: &Path) -> io::Result<String> {
    vault::plain_text(path, text(File::open(path)?)?)
}

pub fn text(source: impl Read) -> io::Result<String> {
    let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
    let text = io::read_to_string(decoded.take(MAX_BYTES as u64 + 1))?;
    if text.len() > MAX_BYTES {
        let why = format!("it is over {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(text)
}

/// Parses the first document. If a key is duplicated the last one wins, as in kubectl and Python.
pub fn yaml<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_nodes: MAX_YAML_NODES,
            max_depth: MAX_DEPTH,
            max_total_scalar_bytes: MAX_BYTES,
            enforce_alias_anchor_ratio: false,
        },
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        // Otherwise an id such as `12e4567` is rejected as a number that is too large.
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let first = serde_saphyr::read_with_options(&mut text.as_bytes(), options).next();
    first.unwrap_or_else(|| Ok(T::default())).map_err(|error| {
        let at =
            error.location().map(|at| format!(" at line {}, column {}", at.line(), at.column()));
        if is_over_a_limit(&error) {
            format!(
                "with its aliases expanded, it has over {MAX_YAML_NODES} values, {MAX_DEPTH} \
                 levels or {} MiB",
                MAX_BYTES >> 20,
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

/// Returns a name or path to quote in a message, or a placeholder if it looks like a
/// file's contents.
pub fn quotable(name: &str) -> &str {
    const MAX_LENGTH: usize = 150;
    if name.len() > MAX_LENGTH || name.trim().contains(['\n', '{']) { "(not shown)" } else { name }
}
