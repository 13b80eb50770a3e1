//! How volumes' directories are named and disposed of, which the class's parameters say.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_module::fields::Difference;

use crate::manage::Plan;

const NAME: &str = "${.PVC.name}";
const NAMESPACE: &str = "${.PVC.namespace}";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum OnDelete {
    #[default]
    Archive,
    Delete,
    Retain,
}

pub(super) type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(super) struct Layout {
    pub(super) on_delete: OnDelete,
    /// Empty for the provisioner's own unique names.
    pub(super) path_pattern: String,
}

impl Layout {
    /// Reads the parameters as the provisioner does.
    pub(super) fn of(parameters: &Parameters) -> Self {
        let parameter = |name: &str| parameters.get(name).map_or("", String::as_str);
        let on_delete = match (parameter("onDelete"), parameter("archiveOnDelete")) {
            ("retain", _) => OnDelete::Retain,
            ("delete", _) | (_, "0" | "f" | "F" | "false" | "False" | "FALSE") => OnDelete::Delete,
            _ => OnDelete::Archive,
        };
        Self { on_delete, path_pattern: parameter("pathPattern").to_owned() }
    }

    pub(super) fn parameters(&self) -> Parameters {
        let disposal = match self.on_delete {
            OnDelete::Archive => ("archiveOnDelete", "true"),
            OnDelete::Delete => ("onDelete", "delete"),
            OnDelete::Retain => ("onDelete", "retain"),
        };
        // An empty pattern is not the same as none: it hands out the share's root.
        let parameters = [disposal, ("pathPattern", &self.path_pattern)].into_iter();
        let given = parameters.filter(|(_, value)| !value.is_empty());
        given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// As in `on_delete from archive to retain`.
    pub(super) fn changes_to(&self, wanted: &Self) -> Option<String> {
        let (current, wanted) = (json!(self), json!(wanted));
        let differences = ["on_delete", "path_pattern"].map(|field| Difference {
            field,
            current: current[field].clone(),
            wanted: wanted[field].clone(),
            in_place: current[field] == wanted[field],
        });
        Difference::immutable(&differences)
    }

    /// Whether volumes may lie below the top of the share.
    pub(super) fn may_nest(&self) -> bool {
        self.on_delete == OnDelete::Retain && !self.path_pattern.is_empty()
    }

    pub(super) fn check(&self, plan: &mut Plan) {
        let pattern = &self.path_pattern;
        if pattern.split('/').any(|part| part == "..") {
            plan.refuse(format!(
                "The path_pattern {pattern} leads out of the share. Remove its .."
            ));
        }
        if pattern.is_empty() || self.on_delete == OnDelete::Retain {
            return;
        }
        if let Some(hazard) = hazard(pattern) {
            plan.refuse(format!(
                "The path_pattern {pattern} {hazard}. Use one like {NAMESPACE}_{NAME}, or set \
                 on_delete: retain."
            ));
        } else if !(pattern.contains(NAME) && pattern.contains(NAMESPACE)) {
            plan.warn(format!(
                "With path_pattern {pattern} two claims can share a directory, and deleting one \
                 takes the other's data too. Put both {NAMESPACE} and {NAME} in it."
            ));
        }
    }
}

/// How a pattern can make the provisioner delete a directory that is not the volume's.
fn hazard(pattern: &str) -> Option<&'static str> {
    const NESTS: &str = "can give a nested directory, and on deletion the provisioner looks for only \
                         its last part, at the top of the share, where it may be someone else's";
    const VANISHES: &str = "can come out empty, which hands the claim the whole share";

    // A name is never empty, a label can be, and an annotation can be anything.
    let expanded = |label: &'static str| {
        let mut pieces = pattern.split("${.PVC.");
        let start = pieces.next().unwrap_or_default().to_owned();
        let directory = pieces.fold(start, |directory, piece| {
            let (variable, literal) = piece.split_once('}').unwrap_or(("name", piece));
            let value = match variable {
                "name" | "namespace" => "a",
                _ if variable.starts_with("labels.") => label,
                _ if variable.starts_with("annotations.") => "a/a",
                _ => "",
            };
            directory + value + literal
        });
        directory.trim_matches('/').to_owned()
    };
    if expanded("a").contains('/') {
        Some(NESTS)
    } else {
        matches!(&*expanded(""), "" | "." | "..").then_some(VANISHES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::planned;

    fn checked(on_delete: OnDelete, pattern: &str) -> Plan {
        planned(|plan| Layout { on_delete, path_pattern: pattern.to_owned() }.check(plan))
    }

    #[test]
    fn a_pattern_that_can_delete_the_wrong_directory_needs_retain() {
        for (pattern, hazard) in [
            ("${.PVC.namespace}/${.PVC.name}", "nested"),
            ("data/${.PVC.name}", "nested"),
            ("${.PVC.labels.team}/${.PVC.name}", "nested"),
            ("${.PVC.name}-${.PVC.annotations.path}", "nested"),
            ("${.PVC.labels.team}", "empty"),
            ("${.PVC.nmae}", "empty"),
            ("/", "empty"),
            (".${.PVC.labels.a}", "empty"),
        ] {
            for on_delete in [OnDelete::Archive, OnDelete::Delete] {
                assert!(checked(on_delete, pattern).refusals[0].contains(hazard), "{pattern}");
            }
            assert!(checked(OnDelete::Retain, pattern).refusals.is_empty());
        }
        assert!(checked(OnDelete::Retain, "../a").refusals[0].contains("out of the share"));
    }

    #[test]
    fn a_flat_pattern_is_accepted_and_one_that_can_collide_is_warned_about() {
        let unique = "${.PVC.labels.example.com/team}_${.PVC.namespace}_${.PVC.name}/";
        for (pattern, warnings) in [("", 0), (unique, 0), ("${.PVC.name}", 1), ("shared", 1)] {
            let plan = checked(OnDelete::Delete, pattern);
            assert_eq!((plan.refusals.len(), plan.warnings.len()), (0, warnings), "{pattern}");
        }
    }

    #[test]
    fn parameters_are_read_as_the_provisioner_reads_them() {
        let on_delete = |pairs: &[(&str, &str)]| {
            Layout::of(&pairs.iter().map(|(k, v)| ((*k).into(), (*v).into())).collect()).on_delete
        };
        assert_eq!(on_delete(&[]), OnDelete::Archive);
        assert_eq!(on_delete(&[("archiveOnDelete", "False")]), OnDelete::Delete);
        assert_eq!(
            on_delete(&[("archiveOnDelete", "0"), ("onDelete", "retain")]),
            OnDelete::Retain
        );
        assert_eq!(on_delete(&[("onDelete", "Delete")]), OnDelete::Archive);
    }
}
