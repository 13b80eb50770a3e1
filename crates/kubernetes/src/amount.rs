//! Parses Kubernetes quantities exactly, without floating point.

pub(crate) const PREFIXES: &str = "KMGTPE";

pub(crate) fn is_same_amount(a: &str, b: &str) -> bool {
    value_of(a).is_some_and(|amount| value_of(b) == Some(amount))
}

pub(crate) fn value_of(text: &str) -> Option<u128> {
    let (number, suffix) = split(text);
    thousandths(number, suffix)
}

/// Splits a quantity into its number and its suffix.
pub(crate) fn split(text: &str) -> (&str, &str) {
    let text = text.strip_prefix('+').unwrap_or(text);
    text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()))
}

/// Rounds up, as the server does.
pub(crate) fn thousandths(number: &str, suffix: &str) -> Option<u128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let rank = |prefix: &str, prefixes: &str| {
        prefixes.find(prefix).filter(|_| prefix.len() == 1).and_then(|at| u8::try_from(at + 1).ok())
    };
    let (twos, tens): (u8, i32) = if suffix.is_empty() {
        (0, 0)
    } else if suffix == "m" {
        (0, -3)
    } else if let Some(rank) = rank(suffix, "kMGTPE") {
        (0, 3 * i32::from(rank))
    } else if let Some(prefix) = suffix.strip_suffix('i') {
        (10 * rank(prefix, PREFIXES)?, 0)
    } else {
        (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into())
    };

    let tens = tens + 3 - i32::try_from(fraction.len()).ok()?;
    let scaled = digits.checked_mul(1 << twos)?;
    let power = 10_u128.checked_pow(tens.unsigned_abs())?;
    if tens < 0 { Some(scaled.div_ceil(power)) } else { scaled.checked_mul(power) }
}
