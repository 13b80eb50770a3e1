//! One cloud's settings, from files, variables and options, with openstacksdk's precedence.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use slipway_module::{Failure, input, secret, text};
use slipway_net::{Pem, Tls};

use super::{
    file::{self, Entry, Layer, Region, canonical},
    options::{Cloud, Connection, SECRETS},
};

pub(super) type Environment = BTreeMap<String, String>;

/// These choose among clouds, and alone do not describe one.
const SELECTORS: [&str; 5] = [
    "OS_CLOUD",
    "OS_CLOUD_NAME",
    "OS_REGION_NAME",
    "OS_CLIENT_CONFIG_FILE",
    "OS_CLIENT_SECURE_FILE",
];
/// Masking a password such as `admin` would garble names and paths. No message quotes one anyway.
const SHORTEST_MASKED: usize = 8;

pub(super) struct Config {
    settings: Layer,
    /// Where the settings came from, for messages.
    pub(super) origin: String,
    home: Option<String>,
}

pub(super) fn resolve(options: &Connection, environment: &Environment) -> Result<Config, Failure> {
    let (mut entry, origin) = chosen_cloud(options, environment)?;
    let mut given = match &options.cloud {
        Some(Cloud::Settings(settings)) => Entry::from_json(settings)?,
        _ => Entry::default(),
    };
    given.settings.extend(layer_of(options));
    if let Some(profile) = given.settings.get("profile").or(entry.settings.get("profile")) {
        let public = file::first_of(candidates("clouds-public", None, environment))?;
        let mut base =
            public.and_then(|(mut file, _)| file.clouds.remove(profile)).unwrap_or_default();
        base.overlay(&entry);
        entry = base;
    }

    let regions = if given.regions.is_empty() { &entry.regions } else { &given.regions };
    let region = region_layer(regions, given.settings.get("region_name"))?;
    let mut settings = entry.settings;
    settings.extend(region.into_iter().chain(given.settings));
    settings.retain(|_, value| !value.is_empty());
    for secret in SECRETS.iter().filter_map(|key| settings.get(*key)) {
        if secret.len() >= SHORTEST_MASKED {
            secret::conceal(secret);
        }
    }
    Ok(Config { settings, origin, home: environment.get("HOME").cloned() })
}

fn chosen_cloud(
    options: &Connection,
    environment: &Environment,
) -> Result<(Entry, String), Failure> {
    let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty());
    let (mut clouds, mut paths) = (BTreeMap::<String, Entry>::new(), Vec::new());
    for (stem, named_by) in
        [("clouds", "OS_CLIENT_CONFIG_FILE"), ("secure", "OS_CLIENT_SECURE_FILE")]
    {
        if let Some((file, path)) =
            file::first_of(candidates(stem, variable(named_by), environment))?
        {
            file.clouds
                .iter()
                .for_each(|(name, entry)| clouds.entry(name.clone()).or_default().overlay(entry));
            paths.push(path.display().to_string());
        }
    }
    let from_variables =
        variables_layer(environment).map(|settings| Entry { settings, regions: vec![] });
    let name = match &options.cloud {
        Some(Cloud::Name(name)) => Some(name.trim()),
        _ => variable("OS_CLOUD").map(String::as_str),
    };
    let files = text::all_of(&paths);
    let names = text::all_or_none(clouds.keys());

    match (name, from_variables) {
        (Some(name), _) if clouds.contains_key(name) => {
            Ok((clouds.remove(name).unwrap_or_default(), format!("cloud {name} in {files}")))
        }
        (None | Some("envvars"), Some(entry)) => Ok((entry, "the OS_* variables".to_owned())),
        (Some(name), _) if paths.is_empty() => Err(Failure::new(format!(
            "There is no cloud {}: no clouds.yaml is in OS_CLIENT_CONFIG_FILE, the working \
             folder, ~/.config/openstack or /etc/openstack.",
            input::quotable(name),
        ))),
        (Some(name), _) => Err(Failure::new(format!(
            "There is no cloud {} in {files}. Clouds there: {names}.",
            input::quotable(name),
        ))),
        (None, None) => Ok(match clouds.pop_first() {
            Some((name, entry)) if clouds.is_empty() => (entry, format!("cloud {name} in {files}")),
            Some(_) => {
                (Entry::default(), format!("the options, since cloud names none of {names}"))
            }
            None => (Entry::default(), "the options, since there is no clouds.yaml".to_owned()),
        }),
    }
}

fn candidates(
    stem: &str,
    first: Option<&String>,
    environment: &Environment,
) -> impl Iterator<Item = PathBuf> {
    let below =
        |variable: &str, rest: &str| environment.get(variable).map(|top| Path::new(top).join(rest));
    let folders = [
        Some(PathBuf::new()),
        below("XDG_CONFIG_HOME", "openstack"),
        below("HOME", ".config/openstack"),
        Some("/etc/xdg/openstack".into()),
        Some("/etc/openstack".into()),
    ];
    let files = folders.into_iter().flatten().flat_map(move |folder| {
        ["yaml", "yml", "json"].map(|suffix| folder.join(format!("{stem}.{suffix}")))
    });
    first.map(PathBuf::from).into_iter().chain(files)
}

fn variables_layer(environment: &Environment) -> Option<Layer> {
    let unrelated =
        |name: &str| ["OS_TEST", "OS_STD", "OS_LOG"].iter().any(|start| name.starts_with(start));
    let ours = environment.iter().filter(|(name, _)| name.starts_with("OS_") && !unrelated(name));
    let describes_a_cloud = ours.clone().any(|(name, _)| !SELECTORS.contains(&name.as_str()));
    // A file of variables that was saved on Windows leaves a carriage return on each.
    let setting = |(name, value): (&String, &String)| {
        (canonical(&name[3..].to_lowercase()), value.trim_end_matches('\r').to_owned())
    };
    describes_a_cloud.then(|| ours.map(setting).collect())
}

fn layer_of(options: &Connection) -> Layer {
    let own = [
        ("auth_type", options.auth_type.clone()),
        ("region_name", options.region_name.clone()),
        ("interface", options.interface.clone()),
        ("verify", options.validate_certs.map(|verify| verify.to_string())),
        ("insecure", options.validate_certs.map(|verify| (!verify).to_string())),
        ("cacert", options.ca_cert.clone()),
        ("cert", options.client_cert.clone()),
        ("key", options.client_key.clone()),
        ("api_timeout", options.api_timeout.map(|seconds| seconds.to_string())),
    ];
    let auth = options.auth.iter().flatten().map(|(key, value)| (canonical(key), value.clone()));
    auth.chain(own.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)))).collect()
}

/// The settings of the region that is asked for, or else of the first.
fn region_layer(regions: &[Region], wanted: Option<&String>) -> Result<Layer, Failure> {
    let name_of = |region: &Region| match region {
        Region::Name(name) | Region::WithValues { name, .. } => name.clone(),
    };
    let Some(region) =
        regions.iter().find(|region| wanted.is_none_or(|name| *name == name_of(region)))
    else {
        return Ok(Layer::new());
    };
    let mut layer = match region {
        Region::WithValues { values, .. } => Entry::from_json(values)?.settings,
        Region::Name(_) => Layer::new(),
    };
    layer.insert("region_name".to_owned(), name_of(region));
    Ok(layer)
}

impl Config {
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// A setting that one service may have its own value of.
    pub(super) fn for_service(&self, types: &[&str], key: &str) -> Option<&str> {
        let own = |kind: &&str| self.get(&format!("{}_{key}", kind.replace('-', "_")));
        types.iter().find_map(own).or_else(|| self.get(key))
    }

    pub(super) fn tls(&self) -> Result<Tls, Failure> {
        let path = |key| {
            self.get(key).map(|path| {
                Pem::from(&*shellexpand::tilde_with_context(path, || self.home.as_ref()))
            })
        };
        Ok(Tls {
            skips_verification: self.flag("verify")? == Some(false)
                || self.flag("insecure")? == Some(true),
            authorities: path("cacert"),
            certificate: path("cert"),
            key: path("key"),
        })
    }

    pub(super) fn timeout(&self) -> Result<Option<Duration>, Failure> {
        self.parsed("api_timeout", "a number of seconds", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|time| !time.is_zero())
        })
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, Failure> {
        self.parsed(key, "true or false", |text| slipway_module::boolean(&text.into()))
    }

    fn parsed<T>(
        &self,
        key: &str,
        kind: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let invalid = || Failure::new(format!("In {}, {key} must be {kind}.", self.origin));
        self.get(key).map(|text| parse(text.trim()).ok_or_else(invalid)).transpose()
    }
}
