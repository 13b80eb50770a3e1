//! Finds and reads clouds.yaml, secure.yaml and clouds-public.yaml. Only the requested cloud has to
//! be valid.

use std::{
    collections::BTreeMap,
    io::ErrorKind::{FileTooLarge, InvalidData},
    path::{Path, PathBuf},
};

use serde_saphyr::Spanned;
use slipway_module::{Failure, input};

use super::{
    entry::Entry,
    yaml::{self, Node},
};

pub(super) type Environment = BTreeMap<String, String>;

pub(super) struct File {
    pub(super) path: String,
    source: String,
    clouds: BTreeMap<String, Spanned<Node>>,
}

impl File {
    /// The clouds under `section`, in the first of the files that exists.
    pub(super) fn first_of(
        paths: impl Iterator<Item = PathBuf>,
        section: &str,
    ) -> Result<Option<Self>, Failure> {
        for path in paths {
            let unusable =
                |why: &str| Failure::new(format!("Cannot use {}: {why}.", path.display()));
            let source = match input::file(&path) {
                Ok(source) => source,
                Err(error) if matches!(error.kind(), InvalidData | FileTooLarge) => {
                    return Err(unusable(&error.to_string()));
                }
                // Skip an unreadable file, as openstacksdk does.
                Err(_) => continue,
            };
            let clouds = match input::yaml(&source).map_err(|why| unusable(&why))? {
                Node::Map(mut top) => top.remove(section).map(|clouds| clouds.value),
                Node::Null => None,
                _ => return Err(unusable("it is not a dictionary")),
            };
            let clouds = match clouds.unwrap_or_default() {
                Node::Map(clouds) => clouds,
                Node::Null => BTreeMap::new(),
                _ => return Err(unusable(&format!("{section} is not a dictionary"))),
            };
            return Ok(Some(Self { path: path.display().to_string(), source, clouds }));
        }
        Ok(None)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.clouds.keys().map(String::as_str)
    }

    pub(super) fn cloud(&self, name: &str) -> Result<Option<Entry>, Failure> {
        let origin = format!("cloud {name} in {}", self.path);
        let read = |node| Entry::read(&yaml::value(node, &self.source), &origin);
        self.clouds.get(name).map(read).transpose()
    }
}

/// The paths to search for a file such as `clouds`, in openstacksdk's order.
pub(super) fn search_paths(stem: &str, environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let below = |variable: &str, rest: &str| {
        environment.get(variable).filter(|top| !top.is_empty()).map(|top| Path::new(top).join(rest))
    };
    let home = below("HOME", ".config/openstack");
    let folders = [
        Some(PathBuf::new()),
        below("XDG_CONFIG_HOME", "openstack").or(home.clone()),
        below("SNAP_REAL_HOME", ".config/openstack").or(home),
        below("XDG_CONFIG_DIRS", "openstack").or(Some("/etc/xdg/openstack".into())),
        Some("/etc/openstack".into()),
    ];
    folders.into_iter().flatten().flat_map(move |folder| {
        ["yaml", "yml", "json"].map(|suffix| folder.join(format!("{stem}.{suffix}")))
    })
}
