//! clouds.yaml and its companions.
//!
//! Each value is read as text: untyped YAML would turn the password `0123` into a number.

use std::{
    collections::BTreeMap,
    fmt,
    io::ErrorKind::{FileTooLarge, InvalidData},
    path::PathBuf,
};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use slipway_module::{Failure, input};

/// A cloud's settings, with those of `auth` among the others.
pub(super) type Layer = BTreeMap<String, String>;

/// What is read from outside `auth`, beside the keys that end in one of `SUFFIXES`.
const KEYS: [&str; 21] = [
    "auth_type",
    "auth_url",
    "username",
    "user_id",
    "password",
    "token",
    "auth_token",
    "region_name",
    "interface",
    "endpoint_type",
    "verify",
    "insecure",
    "cacert",
    "cert",
    "key",
    "api_timeout",
    "profile",
    "default_domain",
    "application_credential_id",
    "application_credential_name",
    "application_credential_secret",
];
const SUFFIXES: [&str; 9] = [
    "domain_id",
    "domain_name",
    "project_id",
    "project_name",
    "tenant_id",
    "tenant_name",
    "_endpoint_override",
    "_interface",
    "_region_name",
];

#[derive(Debug, Default, Deserialize)]
pub(super) struct File {
    #[serde(default, alias = "public-clouds")]
    pub(super) clouds: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) settings: Layer,
    pub(super) regions: Vec<Region>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Region {
    Name(String),
    WithValues {
        name: String,
        #[serde(default)]
        values: BTreeMap<String, serde_json::Value>,
    },
}

impl Entry {
    pub(super) fn overlay(&mut self, other: &Self) {
        self.settings.extend(other.settings.clone());
        if !other.regions.is_empty() {
            self.regions.clone_from(&other.regions);
        }
    }

    /// JSON is YAML.
    pub(super) fn from_json(settings: &impl serde::Serialize) -> Result<Self, Failure> {
        input::yaml(&serde_json::json!(settings).to_string()).map_err(|_| {
            Failure::new("The cloud's settings do not have the shape of those in clouds.yaml.")
        })
    }
}

/// The first of the files that exists, and its path.
pub(super) fn first_of(
    paths: impl Iterator<Item = PathBuf>,
) -> Result<Option<(File, PathBuf)>, Failure> {
    for path in paths {
        let unusable = |why: String| Failure::new(format!("Cannot use {}: {why}.", path.display()));
        let text = match input::file(&path) {
            Ok(text) => text,
            Err(error) if matches!(error.kind(), InvalidData | FileTooLarge) => {
                return Err(unusable(error.to_string()));
            }
            // openstacksdk passes over a file that it may not read, too.
            Err(_) => continue,
        };
        return Ok(Some((input::yaml(&text).map_err(unusable)?, path)));
    }
    Ok(None)
}

/// The one name for a setting that has several.
pub(super) fn canonical(key: &str) -> String {
    let key = key.replace('-', "_");
    let known = match &*key {
        "tenant_id" => "project_id",
        "tenant_name" => "project_name",
        "auth_token" => "token",
        "endpoint_type" => "interface",
        _ => return key,
    };
    known.to_owned()
}

impl<'de> Deserialize<'de> for Entry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(EntryVisitor)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Entry;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a cloud's settings")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Entry, A::Error> {
        let (mut entry, mut auth) = (Entry::default(), BTreeMap::<String, Option<String>>::new());
        while let Some(key) = map.next_key::<String>()? {
            let key = key.replace('-', "_");
            if key == "auth" {
                auth = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else if key == "regions" {
                entry.regions = map.next_value::<Option<_>>()?.unwrap_or_default();
            } else if KEYS.contains(&&*key) || SUFFIXES.iter().any(|suffix| key.ends_with(suffix)) {
                let value: Option<String> = map.next_value()?;
                entry.settings.extend(value.map(|value| (canonical(&key), value)));
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        for (key, value) in
            auth.into_iter().filter_map(|(key, value)| Some((canonical(&key), value?)))
        {
            // For openstacksdk, a project or domain outside `auth` beats one inside.
            let yields = SUFFIXES.iter().any(|suffix| key.ends_with(suffix))
                && entry.settings.contains_key(&key);
            if !yields {
                entry.settings.insert(key, value);
            }
        }
        Ok(entry)
    }
}
