//! Keeps secrets out of everything that a module prints.
//!
//! Ansible masks nothing for a binary module. The registry of secrets is process-wide, because logs
//! and panic messages can come from anywhere.

use std::{
    borrow::Cow,
    cmp::Reverse,
    collections::BTreeMap,
    sync::{PoisonError, RwLock},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use crate::{mount_secrets, text};

pub const MASK: &str = "********";

/// Maps each secret to its replacement, longest secret first. Otherwise masking a secret that is
/// part of a longer one would leave the rest of the longer one visible.
type Registry = BTreeMap<(Reverse<usize>, String), String>;

/// Not a mutex, because a panic during redaction must still be redacted.
static SECRETS: RwLock<Registry> = RwLock::new(Registry::new());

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

/// Masks a value in all later output. Use it for secrets that come from files or servers. Options
/// of type [`Secret`] are masked automatically.
pub fn conceal(secret: &str) {
    register(secret.trim(), MASK);
}

/// Masks options such as `password=x` in all later output. [`redact`] finds them in any text, but
/// only here is it clear where a value that contains a space ends.
pub fn conceal_in_mount_options(options: &str) {
    for found in mount_secrets::in_options(options) {
        // Include the option's name, or a short secret would also be masked in unrelated text.
        let name = &options[found.option..found.secret.start];
        register(&options[found.option..found.secret.end], &format!("{name}{MASK}"));
    }
}

fn register(secret: &str, shown: &str) {
    // A message may quote the secret as JSON, or join its lines.
    let quoted = Value::from(secret).to_string();
    let spellings = [secret, &quoted[1..quoted.len() - 1], &text::one_line(secret)];
    let spellings = spellings.into_iter().filter(|text| !text.is_empty());
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    secrets.extend(spellings.map(|text| ((Reverse(text.len()), text.into()), shown.into())));
}

/// Masks the password in a URL, if there is one, and the `Basic` header that carries it.
pub fn conceal_password_in(url: &str) {
    let credentials =
        url.rsplit_once('@').map(|(before, _)| before.rsplit("//").next().unwrap_or(before));
    if let Some((user, password)) = credentials.and_then(|pair| pair.split_once(':')) {
        // Include the delimiters, or a short password would also be masked in unrelated text.
        conceal(&format!(":{password}@"));
        conceal(&format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))));
    }
}

/// Masks every secret in a text, the same way as in the module's output.
pub fn redact(text: &mut String) {
    for ((_, secret), shown) in SECRETS.read().unwrap_or_else(PoisonError::into_inner).iter() {
        if text.contains(secret) {
            *text = text.replace(secret, shown);
        }
    }
    // An event or an annotation may quote the options of a volume that this run has not read.
    for found in mount_secrets::in_text(text).into_iter().rev() {
        text.replace_range(found.secret, MASK);
    }
}

pub fn redact_all(value: &mut Value) {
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
