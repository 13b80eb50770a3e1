//! Settings that are not read, but could change who signs in or where. None passes in silence.

use slipway_module::{Failure, text};

use super::{
    config::Config,
    keys::{self, HARMLESS, UNSUPPORTED},
};

pub(super) fn check(config: &Config) -> Result<(), Failure> {
    refuse_unknown_keys(config)?;
    refuse_disabled_service(config)?;
    do_without_profile(config)
}

/// A misspelt project would otherwise leave the task in the user's default one.
fn refuse_unknown_keys(config: &Config) -> Result<(), Failure> {
    let is_known = |key: &str| {
        keys::is_read(key, config.types) || HARMLESS.contains(&key) || UNSUPPORTED.contains(&key)
    };
    let Some(key) = config.merged.inside_auth.iter().find(|key| config.has(key) && !is_known(key))
    else {
        return Ok(());
    };
    // A slip in punctuation can make a password part of a key.
    let is_a_word = key.chars().all(|letter| letter.is_ascii_lowercase() || letter == '_');
    let advice = match &**key {
        "endpoint" | "endpoint_override" | "url" => {
            format!("Set {} outside auth", keys::of_service(config.types[0], "endpoint_override"))
        }
        _ => "Correct or remove it".to_owned(),
    };
    Err(Failure::new(format!(
        "In {}, auth has the unknown key {}. {advice}.",
        config.source(key),
        if is_a_word { key } else { "(not shown)" },
    )))
}

/// A vendor's profile may hold an address, regions and domains. One at a URL may hold anything.
/// The region matters only if the catalog has several, so it is checked there.
fn do_without_profile(config: &Config) -> Result<(), Failure> {
    let Some(profile) = &config.merged.missing_profile else { return Ok(()) };
    let mut open: Vec<_> =
        (!config.has("auth_url")).then(|| "auth_url".to_owned()).into_iter().collect();
    for (kind, name) in [("user", "username"), ("project", "project_name")] {
        let mut ids = ["id", "domain_id", "domain_name"].iter();
        if config.has(name) && !ids.any(|key| config.has(&format!("{kind}_{key}"))) {
            open.push(format!("{kind}_domain_name"));
        }
    }
    // The name is not quoted: to the `openstack` command, OS_PROFILE is a secret key.
    let missing = format!(
        "The profile named in {} is not in clouds-public.yaml, and no other is read",
        config.source("profile"),
    );
    let instead = if profile.contains("//") {
        "put its settings in the cloud and remove profile".to_owned()
    } else if open.is_empty() {
        slipway_module::warn(format!("{missing}. Only the cloud's own settings are used."));
        return Ok(());
    } else {
        format!("set {}", text::all_of(open))
    };
    Err(Failure::new(format!("{missing}. Add it there, or {instead}.")))
}

fn refuse_disabled_service(config: &Config) -> Result<(), Failure> {
    let key = format!("has_{}", config.types[0].replace('-', "_"));
    match config.merged.settings.get(&key).and_then(slipway_module::boolean) {
        Some(false) => Err(config.fault(&key, "turns the service off. Remove it")),
        _ => Ok(()),
    }
}
