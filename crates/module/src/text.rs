//! Helpers for building messages.

use std::{error::Error, fmt::Display};

use serde_json::Value;

/// A message about thousands of objects must still fit on a screen.
const MAX_SHOWN: usize = 20;

/// `a, b and c`.
pub fn all_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    series(items, "and")
}

/// Like `all_of`, but returns `none` for an empty list.
pub fn all_or_none<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let all = all_of(items);
    if all.is_empty() { "none".to_owned() } else { all }
}

/// `a, b or c`.
pub fn one_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    series(items, "or")
}

/// `pod a`, or `pods a and b`.
pub fn named<T: Display>(noun: &str, names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<T> = names.into_iter().collect();
    format!("{noun}{} {}", if names.len() == 1 { "" } else { "s" }, all_of(names))
}

/// Joins whole sentences, one per line.
pub fn lines<T: Display>(sentences: impl IntoIterator<Item = T>) -> String {
    let (mut shown, left_out) = first_few(sentences);
    if left_out > 0 {
        shown.push(format!("There are {left_out} more."));
    }
    shown.iter().map(|sentence| one_line(sentence)).collect::<Vec<_>>().join("\n")
}

/// Removes line breaks and terminal control characters from text that may come from a server.
pub fn one_line(text: &str) -> String {
    let is_break =
        |c: char| c.is_control() && c.is_whitespace() || matches!(c, '\u{2028}' | '\u{2029}');
    let sets_direction = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let parts: Vec<&str> = text.split(is_break).filter(|part| !part.is_empty()).collect();
    parts.join(" ").replace(|c: char| c.is_control() || sets_direction(c), "")
}

/// A value as it would be typed in a playbook.
pub fn value(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "nothing".to_owned(),
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(self::value).collect())),
        Value::Object(members) => {
            let pairs = members.iter().map(|(key, item)| format!("{key}: {}", self::value(item)));
            format!("{{{}}}", joined(pairs.collect()))
        }
        _ => value.to_string(),
    }
}

/// A string without quotes, or any other value as JSON.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Splits a string, or each item of a list, into words at `;`, `,` and whitespace.
pub fn words(given: &Value) -> Vec<String> {
    if let Value::Array(items) = given {
        return items.iter().flat_map(words).collect();
    }
    let text = plain(given);
    let parts = text.split(|c: char| c.is_whitespace() || ";,".contains(c));
    parts.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The innermost cause of an error, which is the one that says what happened.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// The candidate that `typed` is most likely a typo of.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MIN_SIMILARITY: f64 = 0.8;
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(similarity, _)| *similarity >= MIN_SIMILARITY)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

fn series<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let (mut shown, left_out) = first_few(items);
    if left_out > 0 {
        shown.push(format!("{left_out} more"));
    }
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => shown.concat(),
    }
}

fn first_few<T: Display>(items: impl IntoIterator<Item = T>) -> (Vec<String>, usize) {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MAX_SHOWN).map(|item| item.to_string()).collect();
    (shown, items.count())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn series_read_as_english() {
        assert_eq!(named("pod", ["a"]), "pod a");
        assert_eq!(named("pod", ["a", "b", "c"]), "pods a, b and c");
        assert!(all_of(0..1000).ends_with("18, 19 and 980 more"));
    }

    #[test]
    fn only_our_own_sentences_start_a_line() {
        let sentences = ["a\r\nb\u{2028}c\u{85}d\n", "\u{1b}[2Je\u{7}\u{202e}\té"];
        assert_eq!(lines(sentences), "a b c d\n[2Je é");
    }

    #[test]
    fn values_read_as_yaml() {
        assert_eq!(value(&json!({"a": ["x", 1], "b": ""})), r#"{a: [x, 1], b: ""}"#);
    }

    #[test]
    fn only_a_likely_typo_gets_a_suggestion() {
        let options = ["size", "storage_class", "state"];
        assert_eq!(nearest("storageClass", options), Some("storage_class"));
        assert_eq!(nearest("colour", options), None);
    }
}
