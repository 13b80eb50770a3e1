//! Keeps secrets out of everything that a module prints.
//!
//! Ansible masks nothing for a binary module. The register is process-wide because logs and panic
//! messages come from anywhere.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::{mount_secrets, text};

const MASK: &str = "********";

/// What to show in place of each secret. Longest first, or masking a secret inside another would
/// leave the rest showing.
type Register = BTreeMap<(Reverse<usize>, String), String>;

static SECRETS: Mutex<Register> = Mutex::new(Register::new());

fn secrets() -> MutexGuard<'static, Register> {
    SECRETS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An option whose value is masked wherever it would be printed.
#[derive(Clone, Debug, Deserialize)]
pub struct Secret(SecretString);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "writeOnly": true})
    }
}

/// Masks a value from now on. For secrets that come from files or servers: options of type
/// [`Secret`] need no call.
pub fn conceal(secret: &str) {
    register(secret.trim(), MASK);
}

/// Masks the likes of `password=x` from now on. Those are masked in any text, but only here is it
/// known where one that has a space in it ends.
pub fn conceal_in_mount_options(options: &str) {
    for found in mount_secrets::in_options(options) {
        // With its name, or a short one would be masked in every other text too.
        let name = &options[found.option..found.secret.start];
        register(&options[found.option..found.secret.end], &format!("{name}{MASK}"));
    }
}

fn register(secret: &str, shown: &str) {
    // A message may quote it as JSON, or put it on one line.
    let quoted = Value::from(secret).to_string();
    let spellings = [secret, &quoted[1..quoted.len() - 1], &text::one_line(secret)];
    let spellings = spellings.into_iter().filter(|text| !text.is_empty());
    secrets().extend(spellings.map(|text| ((Reverse(text.len()), text.into()), shown.into())));
}

/// Masks the password in a URL, if it has one, and the header that it is sent as.
pub fn conceal_password_in(url: &str) {
    let credentials =
        url.rsplit_once('@').map(|(before, _)| before.rsplit("//").next().unwrap_or(before));
    if let Some((user, password)) = credentials.and_then(|pair| pair.split_once(':')) {
        // With its delimiters, or a short one would be masked in every other text too.
        conceal(&format!(":{password}@"));
        conceal(&format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    }
}

/// Masks every secret in a text, as it will be in any output.
pub fn redact(text: &mut String) {
    for ((_, secret), shown) in secrets().iter() {
        if text.contains(secret) {
            *text = text.replace(secret, shown);
        }
    }
    // An event or an annotation may quote the options of a volume that this run has not read.
    for found in mount_secrets::in_text(text).into_iter().rev() {
        text.replace_range(found.secret, MASK);
    }
}

pub(crate) fn redact_all(value: &mut Value) {
    match value {
        Value::String(text) => redact(text),
        Value::Array(items) => items.iter_mut().for_each(redact_all),
        Value::Object(members) => members.values_mut().for_each(redact_all),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_that_contains_another_is_masked_whole() {
        conceal("xyzzy");
        conceal("xyzzy-plugh\n");
        let mut result = json!({"msg": "got xyzzy-plugh", "warnings": [{"a": "xyzzy!"}]});
        redact_all(&mut result);
        assert_eq!(result, json!({"msg": "got ********", "warnings": [{"a": "********!"}]}));
    }
}
