//! Removes a Secret's values from the server's errors and warnings. An error about a patch quotes
//! the whole patched object, including values that the task never mentioned.

use std::{cmp::Reverse, collections::BTreeSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Deserializer, Value};
use slipway_module::{secret::MASK, text};

use super::Submission;

/// The keys under which a Secret, or a JSON patch of one, holds its values.
const HOLDERS: [&str; 3] = ["data", "stringData", "value"];
/// A shorter value is masked only as a whole word, or it would be found inside other words.
const DISTINCTIVE_LENGTH: usize = 8;
/// In other kinds, a longer quotation is a whole object, which would bury the cause.
const MAX_QUOTATION: usize = 200;

pub(super) fn masked(message: &str, submission: &Submission) -> String {
    if submission.kind.id() != ("", "Secret") {
        return without_quotations(message, MAX_QUOTATION);
    }
    let mut values = BTreeSet::new();
    collect(&submission.body, false, &mut values);
    if let Some(base) = &submission.base {
        collect(base.json(), false, &mut values);
    }
    let mut values = Vec::from_iter(values);
    values.sort_by_key(|value| Reverse(value.len()));
    values.iter().fold(without_quotations(message, 0), |message, value| without(&message, value))
}

/// Adds each value as it is written, encoded and decoded.
fn collect(value: &Value, is_secret: bool, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                collect(member, is_secret || HOLDERS.contains(&key.as_str()), found);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_secret, found)),
        Value::String(_) | Value::Number(_) if is_secret => {
            let written = text::plain(value);
            let decoded = BASE64_STANDARD.decode(&written).ok();
            let decoded = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
            found.insert(BASE64_STANDARD.encode(&written));
            for plain in decoded.into_iter().chain([written]) {
                let quoted = Value::from(plain.as_str()).to_string();
                found.extend([text::one_line(&plain), quoted[1..quoted.len() - 1].to_owned()]);
            }
            found.remove("");
        }
        _ => {}
    }
}

fn without(message: &str, value: &str) -> String {
    let (mut kept, mut copied) = (String::new(), 0);
    for (start, _) in message.match_indices(value) {
        let end = start + value.len();
        let is_inside_a_word = message[..start].ends_with(char::is_alphanumeric)
            || message[end..].starts_with(char::is_alphanumeric);
        if value.len() >= DISTINCTIVE_LENGTH || !is_inside_a_word {
            kept.extend([&message[copied..start], MASK]);
            copied = end;
        }
    }
    kept + &message[copied..]
}

/// Drops each value after `Invalid value: ` that is longer than `limit`.
fn without_quotations(message: &str, limit: usize) -> String {
    const MARKER: &str = "Invalid value: ";
    let (mut kept, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once(MARKER) {
        let length = quotation_length(after);
        kept.extend([
            before,
            MARKER,
            if length > limit { "(not shown)" } else { &after[..length] },
        ]);
        rest = &after[length..];
    }
    kept + rest
}

/// The server quotes a string as Go does, and prints any other value as JSON.
fn quotation_length(text: &str) -> usize {
    let Some(inside) = text.strip_prefix('"') else {
        let mut values = Deserializer::from_str(text).into_iter::<Value>();
        return values.next().and_then(Result::ok).map_or(0, |_| values.byte_offset());
    };
    let mut is_escaped = false;
    let closing = inside.find(|c| {
        let closes = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    });
    closing.map_or(text.len(), |at| at + 2)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::client::{Key, Kind, Verb};

    fn about(kind: &'static str, message: &str) -> String {
        let body = json!({"data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "it", "pin": 1234}});
        let kind = Kind::namespaced("v1", kind, "");
        masked(message, &Submission::new(0, kind, Key::global("a"), Verb::Create, body))
    }

    #[test]
    fn a_value_is_masked_in_every_encoding_and_a_short_one_only_as_a_word() {
        assert_eq!(
            about("Secret", "hunter2 aHVudGVyMg== {Value:1234} it aXQ= with"),
            "******** ******** {Value:********} ******** ******** with",
        );
    }

    #[test]
    fn a_quotation_is_dropped_whole() {
        let message = r#"a: Invalid value: "{\"b\":\"c\\\"}": d, Invalid value: {"e":1}: f"#;
        let expected = "a: Invalid value: (not shown): d, Invalid value: (not shown): f";
        assert_eq!(about("Secret", message), expected);
        assert_eq!(about("ConfigMap", message), message);
    }
}
