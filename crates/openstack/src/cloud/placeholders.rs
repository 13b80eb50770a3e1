//! Expands settings that refer to other settings, as in `https://{region_name}.example.org`.

use super::{entry::Layer, keys::canonical, options::SECRETS};

/// Expands each `{key}` and `{auth[key]}`. Returns `None` if any of them cannot be expanded.
pub(super) fn fill(mut text: &str, settings: &Layer) -> Option<String> {
    let mut filled = String::new();
    while let Some(start) = text.find(['{', '}']) {
        filled.push_str(&text[..start]);
        let rest = &text[start..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            filled.push_str(&rest[..1]);
            text = &rest[2..];
        } else {
            let (name, after) = rest.strip_prefix('{')?.split_once('}')?;
            filled.push_str(value_of(name, settings)?);
            text = after;
        }
    }
    Some(filled + text)
}

fn value_of<'a>(name: &str, settings: &'a Layer) -> Option<&'a str> {
    let inside = name.strip_prefix("auth[").and_then(|rest| rest.strip_suffix(']'));
    let (key, _) = canonical(inside.unwrap_or(name));
    match settings.get(&key) {
        // Addresses appear in messages, so a secret must never become part of one.
        Some(_) if SECRETS.contains(&&*key) => None,
        Some(value) => value.as_str(),
        None => (key == "region_name").then_some(""),
    }
}
