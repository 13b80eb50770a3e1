//! The class parameters that control how nfs-subdir-external-provisioner names a volume's
//! directory, and what it does with the directory when the volume is deleted.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slipway_kubernetes::{
    client::{Object, Objects},
    manage::{NFS_PROVISIONER_LABEL, Plan},
};
use slipway_module::fields::Difference;

use super::{Class, replacement::is_backup};

const NAME: &str = "${.PVC.name}";
const NAMESPACE: &str = "${.PVC.namespace}";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OnDelete {
    #[default]
    Archive,
    Delete,
    Retain,
}

pub(crate) type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) on_delete: OnDelete,
    /// If empty, the provisioner generates unique names.
    pub(crate) path_pattern: String,
}

impl Layout {
    /// `None` unless the class belongs to nfs-subdir-external-provisioner. It does if any class
    /// with the same provisioner has Slipway's label or `archiveOnDelete`, which the upstream chart
    /// and manifests always set.
    pub(crate) fn of_class(class: &Class, classes: &Objects<Class>) -> Option<Self> {
        let mut siblings =
            classes.iter().filter(|it| it.provisioner == class.provisioner && !is_backup(it));
        let is_its = siblings.any(|other| {
            other.label(NFS_PROVISIONER_LABEL).is_some()
                || other.parameters.as_ref().is_some_and(|all| all.contains_key("archiveOnDelete"))
        });
        is_its.then(|| Self::of(&class.parameters.clone().unwrap_or_default()))
    }

    /// Reads the parameters as the provisioner does.
    pub(crate) fn of(parameters: &Parameters) -> Self {
        let parameter = |name: &str| parameters.get(name).map_or("", String::as_str);
        let on_delete = match (parameter("onDelete"), parameter("archiveOnDelete")) {
            ("retain", _) => OnDelete::Retain,
            ("delete", _) | (_, "0" | "f" | "F" | "false" | "False" | "FALSE") => OnDelete::Delete,
            _ => OnDelete::Archive,
        };
        Self { on_delete, path_pattern: parameter("pathPattern").to_owned() }
    }

    pub(crate) fn parameters(&self) -> Parameters {
        let disposal = match self.on_delete {
            OnDelete::Archive => ("archiveOnDelete", "true"),
            OnDelete::Delete => ("onDelete", "delete"),
            OnDelete::Retain => ("onDelete", "retain"),
        };
        // Omit an empty pattern: the provisioner would give every claim the root of the share.
        let parameters = [disposal, ("pathPattern", &self.path_pattern)].into_iter();
        let given = parameters.filter(|(_, value)| !value.is_empty());
        given.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// Describes the differences, such as `on_delete from archive to retain`.
    pub(crate) fn changes_to(&self, wanted: &Self) -> Option<String> {
        let (current, wanted) = (json!(self), json!(wanted));
        let differences = ["on_delete", "path_pattern"].map(|field| Difference {
            field,
            current: current[field].clone(),
            wanted: wanted[field].clone(),
            in_place: current[field] == wanted[field],
        });
        Difference::immutable(&differences)
    }

    /// Whether volumes may be in nested directories of the share.
    pub(crate) fn may_nest(&self) -> bool {
        self.on_delete == OnDelete::Retain && !self.path_pattern.is_empty()
    }

    /// On deletion, the provisioner looks for the last component of a nested path at the top of the
    /// share, where it may find an unrelated directory.
    pub(crate) fn may_delete_wrong_directory(&self) -> bool {
        self.on_delete != OnDelete::Retain && self.expanded(&SAMPLE).contains('/')
    }

    /// Refuses an unsafe pattern. `former` is the existing class's layout.
    pub(crate) fn check(&self, former: Option<&Self>, plan: &mut Plan) {
        let pattern = &self.path_pattern;
        let advice = format!("Use a pattern like {NAMESPACE}_{NAME}");
        if pattern.is_empty() {
            return;
        }
        if let Some(hazard) = self.hazard() {
            plan.refuse(format!("The path_pattern {pattern} {hazard}. {advice}."));
        } else if self.may_delete_wrong_directory() {
            plan.refuse(format!(
                "The path_pattern {pattern} can give a nested directory, and on deletion the \
                 provisioner looks for only its last part, at the top of the share, where it may \
                 be someone else's. {advice}, or set on_delete: retain."
            ));
        } else if self.can_collide() {
            let why = format!(
                "With path_pattern {pattern} two claims can get the same directory, and so see \
                 each other's data. {advice}."
            );
            // Only warn if the class already has this layout: keeping it adds no risk.
            if former == Some(self) { plan.warn(why) } else { plan.refuse(why) }
        }
    }

    /// Why the pattern is unsafe for every value of `on_delete`.
    fn hazard(&self) -> Option<String> {
        let rest = self.expanded(&Values { label: "", annotation: "", ..SAMPLE });
        if self.path_pattern.split('/').any(|part| part == "..") {
            Some("leads out of the share".to_owned())
        } else if rest.contains(['$', '{', '}']) {
            Some(format!(
                "has a variable that the provisioner cannot expand, so different claims would get \
                 the same directory. The supported variables are {NAMESPACE}, {NAME}, \
                 ${{.PVC.labels.<key>}} and ${{.PVC.annotations.<key>}}"
            ))
        } else {
            let is_empty = rest.split('/').all(|part| matches!(part, "" | "." | ".."));
            is_empty.then(|| {
                "can expand to an empty path, which gives the claim the whole share".to_owned()
            })
        }
    }

    /// With `retain`, a pattern without the claim's name is a way to share a directory on purpose.
    fn can_collide(&self) -> bool {
        let directory =
            |namespace: &str, name: &str| self.expanded(&Values { namespace, name, ..SAMPLE });
        // Namespaces and names can both contain dashes, so a dash is an ambiguous separator.
        let is_ambiguous = ["-", "--", ""].into_iter().any(|joint| {
            let (ab, bc) = (format!("a{joint}b"), format!("b{joint}c"));
            directory(&ab, "c") == directory("a", &bc) || directory("c", &ab) == directory(&bc, "a")
        });
        let has_both = self.path_pattern.contains(NAME) && self.path_pattern.contains(NAMESPACE);
        let is_unique = has_both && !is_ambiguous;
        !is_unique && (self.on_delete != OnDelete::Retain || self.path_pattern.contains(NAME))
    }

    /// Expands the pattern's variables. Unknown variables are left as written.
    fn expanded(&self, values: &Values<'_>) -> String {
        let mut pieces = self.path_pattern.split("${.PVC.");
        let start = pieces.next().unwrap_or_default().to_owned();
        let directory = pieces.fold(start, |directory, piece| {
            let has_key =
                |variable: &str, map| variable.strip_prefix(map).is_some_and(|key| !key.is_empty());
            match piece.split_once('}') {
                Some(("name", rest)) => directory + values.name + rest,
                Some(("namespace", rest)) => directory + values.namespace + rest,
                Some((it, rest)) if has_key(it, "labels.") => directory + values.label + rest,
                Some((it, rest)) if has_key(it, "annotations.") => {
                    directory + values.annotation + rest
                }
                _ => directory + "${.PVC." + piece,
            }
        });
        directory.trim_matches('/').to_owned()
    }
}

/// The values of the pattern's variables for one claim.
struct Values<'a> {
    namespace: &'a str,
    name: &'a str,
    label: &'a str,
    annotation: &'a str,
}

/// Sample values. Only an annotation can contain a slash.
const SAMPLE: Values<'static> = Values { namespace: "a", name: "a", label: "a", annotation: "a/a" };

#[cfg(test)]
mod tests {
    use super::*;
    use slipway_kubernetes::testing::planned;

    fn layout(on_delete: OnDelete, pattern: &str) -> Layout {
        Layout { on_delete, path_pattern: pattern.to_owned() }
    }

    fn refusal(on_delete: OnDelete, pattern: &str) -> String {
        planned(|plan| layout(on_delete, pattern).check(None, plan)).refusals.concat()
    }

    #[test]
    fn a_pattern_that_can_delete_the_wrong_directory_needs_retain() {
        for (pattern, hazard) in [
            ("${.PVC.namespace}/${.PVC.name}", "nested"),
            ("${.PVC.namespace}_${.PVC.name}-${.PVC.annotations.path}", "nested"),
            ("${.PVC.namespace}/${.PVC.labels.team}", "nested"),
            ("${.PVC.namespace}", "same directory"),
            ("shared", "same directory"),
        ] {
            for on_delete in [OnDelete::Archive, OnDelete::Delete] {
                assert!(refusal(on_delete, pattern).contains(hazard), "{pattern}");
            }
            assert_eq!(refusal(OnDelete::Retain, pattern), "");
        }
    }

    #[test]
    fn a_pattern_that_gives_claims_each_others_data_is_refused_even_with_retain() {
        for (pattern, hazard) in [
            ("${.PVC.namespace}/${.PVC.volume}", "cannot expand"),
            ("${.PVC.namespace}/${.PV.name}", "cannot expand"),
            ("${.PVC.namespace}/${pvc.metadata.name}", "cannot expand"),
            ("${.PVC.namespace}/{{ .PVC.Name }}", "cannot expand"),
            ("${.PVC.namespace}/${.PVC.name", "cannot expand"),
            ("${.PVC.namespace}/${.PVC.labels.}", "cannot expand"),
            ("${.PVC.labels.team}", "empty"),
            ("${.PVC.labels.a}/./${.PVC.annotations.b}", "empty"),
            ("/", "empty"),
            ("../a", "out of the share"),
            ("data/${.PVC.name}", "same directory"),
            ("${.PVC.namespace}-${.PVC.name}", "same directory"),
            ("${.PVC.name}${.PVC.namespace}", "same directory"),
        ] {
            assert!(refusal(OnDelete::Retain, pattern).contains(hazard), "{pattern}");
        }
    }

    #[test]
    fn a_unique_pattern_is_accepted() {
        let labelled = "${.PVC.labels.example.com/team}_${.PVC.namespace}_${.PVC.name}/";
        for pattern in ["", labelled, "${.PVC.name}.${.PVC.namespace}"] {
            assert_eq!(refusal(OnDelete::Delete, pattern), "");
        }
    }

    #[test]
    fn a_class_keeps_a_pattern_that_can_collide_with_a_warning() {
        let kept = layout(OnDelete::Archive, "${.PVC.namespace}-${.PVC.name}");
        let plan = planned(|plan| kept.check(Some(&kept), plan));
        assert_eq!((plan.refusals.len(), plan.warnings.len()), (0, 1));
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
