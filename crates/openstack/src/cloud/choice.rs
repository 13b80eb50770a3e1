//! Chooses the task's cloud: one from the files, or the one that the `OS_*` variables describe.

use std::{collections::BTreeSet, path::PathBuf};

use slipway_module::{Failure, input, text};

use super::{
    entry::{Entry, Layer},
    file::{Environment, File, search_paths},
};

/// Variables that select a cloud. On their own, they do not describe one.
const SELECTORS: [&str; 5] = [
    "OS_CLOUD",
    "OS_CLOUD_NAME",
    "OS_REGION_NAME",
    "OS_CLIENT_CONFIG_FILE",
    "OS_CLIENT_SECURE_FILE",
];

/// Returns the cloud and where it came from. If `searches` is false, only files that an environment
/// variable names are read.
pub(super) fn chosen_cloud(
    name: Option<&str>,
    searches: bool,
    environment: &Environment,
) -> Result<(Entry, String), Failure> {
    let variable = |name: &str| environment.get(name).filter(|value| !value.is_empty());
    let mut files = Vec::new();
    for (stem, named_by) in
        [("clouds", "OS_CLIENT_CONFIG_FILE"), ("secure", "OS_CLIENT_SECURE_FILE")]
    {
        let named = variable(named_by).map(PathBuf::from).into_iter();
        let usual = search_paths(stem, environment).filter(|_| searches);
        files.extend(File::first_of(named.chain(usual), "clouds")?);
    }
    let clouds: BTreeSet<&str> = files.iter().flat_map(File::names).collect();
    let paths = text::all_of(files.iter().map(|file| &file.path));
    let names = text::all_or_none(&clouds);
    let from_files = |name: &str| {
        let mut entry = Entry::default();
        for file in &files {
            entry.overlay(file.cloud(name)?.unwrap_or_default());
        }
        Ok((entry, format!("cloud {name} in {paths}")))
    };

    let name = name.or(variable("OS_CLOUD").map(String::as_str));
    let name_of_variables = variable("OS_CLOUD_NAME").map_or("envvars", String::as_str);
    let variables =
        from_variables(environment).filter(|_| name.is_none_or(|name| name == name_of_variables));
    match (name, variables) {
        (Some(name), Some(_)) if clouds.contains(name) => Err(Failure::new(format!(
            "Both the OS_* variables and {paths} describe a cloud {name}. Set OS_CLOUD_NAME to \
             another name."
        ))),
        (_, Some(entry)) => Ok((entry, "the OS_* variables".to_owned())),
        (Some(name), None) if clouds.contains(name) => from_files(name),
        (Some(name), None) if files.is_empty() => Err(Failure::new(format!(
            "There is no cloud {}: no clouds.yaml is in OS_CLIENT_CONFIG_FILE, the working \
             folder, ~/.config/openstack or /etc/openstack.",
            input::quotable(name),
        ))),
        (Some(name), None) => Err(Failure::new(format!(
            "There is no cloud {} in {paths}. Clouds there: {names}.",
            input::quotable(name),
        ))),
        (None, None) => match clouds.first() {
            Some(name) if clouds.len() == 1 => from_files(name),
            Some(_) => {
                Ok((Entry::default(), format!("the options, since cloud names none of {names}")))
            }
            None => Ok((Entry::default(), "the options, since there is no clouds.yaml".to_owned())),
        },
    }
}

fn from_variables(environment: &Environment) -> Option<Entry> {
    let unrelated =
        |name: &str| ["OS_TEST", "OS_STD", "OS_LOG"].iter().any(|start| name.starts_with(start));
    let ours = environment.iter().filter(|(name, _)| name.starts_with("OS_") && !unrelated(name));
    let describes_a_cloud = ours.clone().any(|(name, _)| !SELECTORS.contains(&name.as_str()));
    // An openrc file that was saved on Windows leaves a carriage return on each value.
    let mut outside: Layer = ours
        .map(|(name, value)| (name[3..].to_lowercase(), value.trim_end_matches('\r').into()))
        .collect();
    // Drop OS_CLOUD, because the setting `cloud` would name a profile.
    outside.remove("cloud");
    describes_a_cloud.then(|| Entry { outside, auth: Layer::new() })
}
