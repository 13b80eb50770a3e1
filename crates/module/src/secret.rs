//! Keeps secrets out of everything that a module prints.
//!
//! Ansible masks nothing for a binary module. The register is process-wide because logs and panic
//! messages come from anywhere.

use std::{
    borrow::Cow,
    cmp::Reverse,
    sync::{Mutex, MutexGuard, PoisonError},
};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

const MASK: &str = "********";

static SECRETS: Mutex<Vec<String>> = Mutex::new(Vec::new());

fn secrets() -> MutexGuard<'static, Vec<String>> {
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
    let secret = secret.trim();
    if !secret.is_empty() {
        let mut secrets = secrets();
        secrets.push(secret.to_owned());
        // Longest first, or masking a secret inside another would leave the rest showing.
        secrets.sort_by_key(|secret| Reverse(secret.len()));
    }
}

/// Masks the password in a URL, if it has one.
pub fn conceal_password_in(url: &str) {
    let credentials =
        url.rsplit_once('@').map(|(before, _)| before.rsplit("//").next().unwrap_or(before));
    if let Some((_, password)) = credentials.and_then(|credentials| credentials.split_once(':')) {
        // With its delimiters, or a short one would be masked in every other text too.
        conceal(&format!(":{password}@"));
    }
}

pub(crate) fn redact(text: &mut String) {
    for secret in secrets().iter() {
        if text.contains(secret) {
            *text = text.replace(secret, MASK);
        }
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
