//! Ansible's type conversions. `None` means that the value cannot be converted, which
//! validation reports later.

use std::env;

use serde_json::{Map, Number, Value};

use super::literal;

/// Parses any of the spellings that Ansible accepts for a boolean.
pub fn boolean(value: &Value) -> Option<bool> {
    match value {
        Value::Bool(flag) => Some(*flag),
        Value::Number(_) => match integer(value)? {
            0 => Some(false),
            1 => Some(true),
            _ => None,
        },
        Value::String(text) => match text.trim().to_lowercase().as_str() {
            "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
            "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn integer(value: &Value) -> Option<i64> {
    /// From 2^53 upward, a float cannot distinguish consecutive integers.
    const MIN_INEXACT: f64 = 9_007_199_254_740_992.0;
    numeral(value)?.parse().ok().or_else(|| {
        let whole = float(value).filter(|n| n.fract() == 0.0 && n.abs() < MIN_INEXACT)?;
        format!("{whole:.0}").parse().ok()
    })
}

/// As in Python, a float may have an underscore only between two digits.
pub(super) fn float(value: &Value) -> Option<f64> {
    let digit = |c: char| c.is_ascii_digit();
    let groups: Vec<&str> = value.as_str().unwrap_or_default().split('_').collect();
    let well_grouped =
        groups.windows(2).all(|two| two[0].ends_with(digit) && two[1].starts_with(digit));
    numeral(value)?.parse().ok().filter(|number: &f64| well_grouped && number.is_finite())
}

fn numeral(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) => Some(text.trim().replace('_', "")),
        _ => None,
    }
}

/// Formats numbers and booleans the way Python prints them.
pub(super) fn string(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(true) => Some("True".to_owned()),
        Value::Bool(false) => Some("False".to_owned()),
        Value::Number(number) => Some(python_number(number)),
        _ => None,
    }
}

fn python_number(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else {
        return number.to_string();
    };
    let shortest = format!("{float:?}");
    match shortest.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) => format!("{digits}e{exponent:+03}"),
        _ => shortest,
    }
}

pub(super) fn path(text: &str) -> String {
    let variable = |name: &str| env::var(name).ok();
    let expanded = shellexpand::env_with_context_no_errors(text, variable);
    shellexpand::tilde_with_context(&expanded, || variable("HOME")).into_owned()
}

/// Converts a scalar to a list.
pub(super) fn list(value: &Value) -> Option<Vec<Value>> {
    let text = string(value)?;
    match text.starts_with('[').then(|| literal::parse(&text)).flatten() {
        Some(Value::Array(items)) => Some(items),
        _ => Some(text.split(',').map(Value::from).collect()),
    }
}

/// Parses a string as a dictionary.
pub(super) fn dict(value: &Value) -> Option<Map<String, Value>> {
    let text = value.as_str()?;
    if !text.starts_with('{') {
        return literal::pairs(text);
    }
    match literal::parse(text)? {
        Value::Object(members) => Some(members),
        _ => None,
    }
}

/// Parses `a:b,c:d` as a dictionary.
pub(super) fn colon_pairs(value: &Value) -> Option<Map<String, Value>> {
    let pairs = value.as_str()?.split(',').map(|pair| {
        let (key, value) = pair.split_once(':').filter(|(key, _)| !key.contains(['=', '{']))?;
        Some((key.trim().to_owned(), value.trim().into()))
    });
    pairs.collect()
}
