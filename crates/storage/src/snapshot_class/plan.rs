//! The steps that one snapshot class needs, or why they are refused.

use slipway_kubernetes::{
    client::{Key, Object, Objects, Write},
    manage::{self, Edit, Metadata, Plan},
    values::Annotations,
};
use slipway_module::{State, Step, Verdict, fields::Difference};

use super::{
    DEFAULT_ANNOTATION, DeletionPolicy, Parameters, SnapshotClass, SnapshotClassOptions,
    SnapshotClassSettings, defaults_of,
};

/// The sidecar reads the parameters with this prefix itself, and fails on any that it does not know.
const RESERVED_PREFIX: &str = "csi.storage.k8s.io/";
/// The secrets that those parameters can name, each with `-name` and `-namespace`.
const SECRETS: [&str; 4] = [
    "snapshotter-secret",
    "snapshotter-list-secret",
    "group-snapshotter-secret",
    "group-snapshotter-get-secret",
];

pub(crate) fn plan(
    key: &Key,
    options: &SnapshotClassOptions,
    classes: &Objects<SnapshotClass>,
    plan: &mut Plan,
) {
    let class = classes.get(key);
    if options.state == State::Absent {
        return plan.extend(class.filter(|it| !it.is_terminating()).map(manage::delete));
    }
    for fault in faults(options) {
        plan.refuse(format!("Cannot set up snapshot class {key}: {fault}."));
    }
    let step = match class {
        None => create(key, options).map(Some),
        Some(class) if class.is_terminating() => {
            create(key, options).map(|step| Some(step.held(manage::still_terminating(class))))
        }
        Some(class) => change(class, options),
    };
    match step {
        Ok(step) => plan.extend(step),
        Err(refusal) => plan.refuse(refusal),
    }

    let driver = options.settings.driver.as_deref().or(class.map(|it| it.driver.as_str()));
    if let Some(driver) = driver.filter(|_| options.settings.default == Some(true)) {
        // Unset the other defaults afterwards, so that a rejected class leaves them as they were.
        plan.next_stage();
        let demoted = SnapshotClassSettings { default: Some(false), ..Default::default() };
        for other in defaults_of(classes, driver).into_iter().filter(|it| it.key() != *key) {
            plan.extend(Edit::new(other, &demoted, &Metadata::default()).in_place());
        }
    }
}

fn create(key: &Key, options: &SnapshotClassOptions) -> Result<Step<Write>, String> {
    let mut settings = options.settings.clone();
    if settings.driver.is_none() {
        return Err(format!(
            "Cannot create snapshot class {key}: it does not exist yet, so give its driver."
        ));
    }
    settings.deletion_policy.get_or_insert_default();
    Ok(manage::create(key, &settings, &options.metadata))
}

fn change(
    class: &SnapshotClass,
    options: &SnapshotClassOptions,
) -> Result<Option<Step<Write>>, String> {
    let (subject, edit) = (class.subject(), Edit::new(class, &options.settings, &options.metadata));
    if let Some(changes) = Difference::immutable(&edit.differences) {
        return Err(format!(
            "Cannot change {subject}, {changes}: its existing snapshots could no longer be \
             deleted. Create a class with another name for that driver."
        ));
    }
    let consequence = match edit.difference("deletion_policy").and(edit.target.deletion_policy) {
        Some(DeletionPolicy::Retain) => Verdict::DoneWithWarning(format!(
            "Only new snapshots of {subject} get deletion_policy Retain. To keep the data of an \
             existing one, set spec.deletionPolicy in its VolumeSnapshotContent."
        )),
        _ => Verdict::Done,
    };
    Ok(edit.in_place().map(|step| step.with_consequence(consequence)))
}

/// Options that the server would accept, although they cannot work.
fn faults(SnapshotClassOptions { settings, metadata, .. }: &SnapshotClassOptions) -> Vec<String> {
    let mut faults = Vec::new();
    let mut annotations = metadata.annotations.iter().flat_map(Annotations::pairs);
    if annotations.any(|(key, _)| key == DEFAULT_ANNOTATION) {
        faults.push(format!(
            "use the default option instead of the annotation {DEFAULT_ANNOTATION}. It also \
             ensures that the driver has only one default class"
        ));
    }
    if let Some(driver) = settings.driver.as_ref().filter(|it| it.contains('/')) {
        faults.push(format!(
            "{driver} is not a CSI driver, so it cannot take snapshots. Back up its claims with \
             pvc_copy"
        ));
    }
    if let Some(parameters) = &settings.parameters {
        faults.extend(parameters.keys().filter_map(|key| parameter_fault(key, parameters)));
    }
    faults
}

fn parameter_fault(key: &str, parameters: &Parameters) -> Option<String> {
    let secret = match key.strip_prefix(RESERVED_PREFIX)?.rsplit_once('-') {
        Some((secret, "name" | "namespace")) if SECRETS.contains(&secret) => secret,
        _ => {
            return Some(format!(
                "every snapshot would fail, because the parameter {key} is unknown and its prefix \
                 is reserved. To name a secret, use {RESERVED_PREFIX}snapshotter-secret-name and \
                 {RESERVED_PREFIX}snapshotter-secret-namespace"
            ));
        }
    };
    let pair = ["name", "namespace"].map(|part| format!("{RESERVED_PREFIX}{secret}-{part}"));
    let missing = pair.iter().find(|it| parameters.get(*it).is_none_or(String::is_empty))?;
    Some(format!("a secret needs a name and a namespace. Give the parameter {missing} a value"))
}
