//! Parses lists and dictionaries from strings, because an ad-hoc command can only pass strings.

use std::{iter::Peekable, str::Chars};

use serde_json::{Map, Value};

/// Parses JSON or a Python literal, which is how a templated dictionary is printed.
pub(super) fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().or_else(|| serde_json::from_str(&python_as_json(text)?).ok())
}

/// Parses `a=1, b="x y"`. Commas and spaces separate the pairs, unless they are quoted or escaped.
pub(super) fn pairs(text: &str) -> Option<Map<String, Value>> {
    let mut fields = vec![String::new()];
    let mut quote = None;
    let mut chars = text.trim().chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', _) => fields.last_mut()?.extend(chars.next()),
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (',' | ' ', None) => fields.push(String::new()),
            _ => fields.last_mut()?.push(c),
        }
    }
    let pairs = fields.iter().filter(|field| !field.is_empty()).map(|field| {
        field.split_once('=').map(|(key, value)| (key.to_owned(), Value::from(value)))
    });
    pairs.collect::<Option<Map<_, _>>>().filter(|pairs| !pairs.is_empty())
}

/// Rewrites the tokens that differ between Python and JSON. The JSON parser checks the grammar.
fn python_as_json(text: &str) -> Option<String> {
    let mut json = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => json += &Value::from(python_string(c, &mut chars)?).to_string(),
            '}' | ']' => {
                let kept = json.trim_end();
                json.truncate(kept.strip_suffix(',').unwrap_or(kept).len());
                json.push(c);
            }
            'A'..='Z' => {
                let rest = std::iter::from_fn(|| chars.next_if(char::is_ascii_alphabetic));
                match std::iter::once(c).chain(rest).collect::<String>().as_str() {
                    "True" => json += "true",
                    "False" => json += "false",
                    "None" => json += "null",
                    other => json += other,
                }
            }
            _ => json.push(c),
        }
    }
    Some(json)
}

fn python_string(quote: char, chars: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut text = String::new();
    loop {
        match chars.next()? {
            c if c == quote => return Some(text),
            '\\' => match chars.next()? {
                'n' => text.push('\n'),
                'r' => text.push('\r'),
                't' => text.push('\t'),
                'x' => text.push(code_point(chars, 2)?),
                'u' => text.push(code_point(chars, 4)?),
                'U' => text.push(code_point(chars, 8)?),
                c @ ('\\' | '\'' | '"') => text.push(c),
                // Python accepts these escapes but never prints them.
                'a' | 'b' | 'f' | 'v' | 'N' | '0'..='7' | '\n' => return None,
                c => text.extend(['\\', c]),
            },
            c => text.push(c),
        }
    }
}

fn code_point(chars: &mut Peekable<Chars<'_>>, digits: usize) -> Option<char> {
    let hex: String = chars.take(digits).collect();
    char::from_u32(u32::from_str_radix(&hex, 16).ok()?)
}
