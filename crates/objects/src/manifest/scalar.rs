//! The meaning of an unquoted scalar in YAML 1.1, as PyYAML implements it.

use serde_json::{Number, Value};

use super::timestamp;

const TOO_LARGE: &str = "a number is too large for JSON. Put it in quotes";

pub(super) fn resolve(text: &str) -> Result<Value, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => match number(text) {
            Some(number) => number.ok_or(TOO_LARGE)?.into(),
            None => timestamp::as_iso(text).unwrap_or_else(|| text.to_owned()).into(),
        },
    })
}

/// `None` if the text is not a number, and `Some(None)` if JSON cannot hold it.
#[expect(clippy::option_option, reason = "the two cases get different treatment")]
fn number(text: &str) -> Option<Option<Number>> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return Some(None);
    }
    if let Some((whole, fraction)) = unsigned.split_once('.') {
        let is_signed = unsigned != text;
        let magnitude = float(whole, fraction).filter(|_| !(whole.is_empty() && is_signed))?;
        return Some(Number::from_f64(f64::from(sign) * magnitude));
    }
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0b", digits)) => (digits, 2),
        Some(("0x", digits)) => (digits, 16),
        _ if unsigned.starts_with('0') => (unsigned, 8),
        _ if unsigned.starts_with(|c: char| c.is_ascii_digit()) => (unsigned, 10),
        _ => return None,
    };
    let (head, sixties) = if radix == 10 { split_sixties(digits)? } else { (digits, Vec::new()) };
    let head = without_separators(head, radix).filter(|digits| !digits.is_empty())?;
    let magnitude = i128::from_str_radix(&head, radix).ok().and_then(|head| {
        sixties.iter().try_fold(head, |sum, it| sum.checked_mul(60)?.checked_add(i128::from(*it)))
    });
    Some(magnitude.and_then(|it| Number::from_i128(i128::from(sign) * it)))
}

/// A float needs a point, and its exponent needs a sign. So `1e3` is text.
fn float(whole: &str, fraction: &str) -> Option<f64> {
    let first = if whole.is_empty() { fraction } else { whole };
    first.chars().next().filter(char::is_ascii_digit)?;
    let (head, sixties) = split_sixties(whole)?;
    let (fraction, exponent) = match fraction.split_once(['e', 'E']) {
        Some((fraction, exponent)) if sixties.is_empty() && exponent.starts_with(['-', '+']) => {
            (fraction, exponent)
        }
        _ => (fraction, "0"),
    };
    let (head, fraction) = (without_separators(head, 10)?, without_separators(fraction, 10)?);
    let Some((last, earlier)) = sixties.split_last() else {
        return format!("0{head}.{fraction}e{exponent}").parse().ok();
    };
    let upper = earlier.iter().fold(head.parse().ok()?, |sum: f64, it| sum * 60.0 + f64::from(*it));
    Some(upper * 60.0 + format!("{last}.{fraction}").parse::<f64>().ok()?)
}

/// Splits a number in base 60, such as `12:30:45`, into its first part and the rest.
fn split_sixties(text: &str) -> Option<(&str, Vec<u8>)> {
    let mut parts = text.split(':');
    let head = parts.next()?;
    let sixty = |part: &str| {
        let is_plain = part.len() <= 2 && !part.starts_with('+');
        part.parse().ok().filter(|number| is_plain && *number < 60)
    };
    Some((head, parts.map(sixty).collect::<Option<_>>()?))
}

fn without_separators(digits: &str, radix: u32) -> Option<String> {
    digits.chars().all(|c| c == '_' || c.is_digit(radix)).then(|| digits.replace('_', ""))
}
