//! The steps that one class needs, or why they are refused.

use serde_json::json;
use slipway_module::{Change, State, Step, View, fields::Difference};

use super::{
    Class, ClassOptions, ClassSettings, DEFAULT_ANNOTATIONS, LEGACY_DEFAULT_ANNOTATION, is_default,
};
use crate::{
    client::{Key, Object, Objects, Replacement, Write},
    manage::{self, Edit, Metadata, Plan},
    values::Annotations,
};

pub(crate) fn plan(key: &Key, options: &ClassOptions, classes: &Objects<Class>, plan: &mut Plan) {
    let class = classes.get(key);
    let backup = classes.get(&Replacement::backup_key(key));
    if options.state == State::Absent {
        let left = backup.into_iter().chain(class).filter(|class| !class.is_terminating());
        return plan.extend(left.map(manage::delete));
    }
    if let Some((backup, replacement)) = backup.zip(backup.and_then(Replacement::held_by)) {
        let view = |stage: &str| View::from_iter([("replacement".to_owned(), stage.into())]);
        let change = Change {
            subject: key.subject::<Class>(),
            before: view("interrupted"),
            after: view("ended"),
        };
        return plan.push(Step::new(change, Write::resume(key, backup, replacement)));
    }
    match present(key, options, class) {
        Ok(step) => plan.extend(step),
        Err(refusal) => plan.refuse(refusal),
    }
    if options.settings.default == Some(true) {
        // Second, so that the cluster is never without a default.
        plan.next_stage();
        let demoted = ClassSettings { default: Some(false), ..ClassSettings::default() };
        for rival in classes.iter().filter(|other| other.key() != *key && is_default(other)) {
            plan.extend(edit(rival, &demoted, &Metadata::default()).in_place());
        }
    }
}

fn present(
    key: &Key,
    ClassOptions { settings, metadata, replace, .. }: &ClassOptions,
    class: Option<&Class>,
) -> Result<Option<Step<Write>>, String> {
    let mut annotations = metadata.annotations.iter().flat_map(Annotations::pairs);
    if let Some((annotation, _)) = annotations.find(|(key, _)| DEFAULT_ANNOTATIONS.contains(key)) {
        return Err(format!(
            "Cannot annotate storage class {key} with {annotation}: use the default option, which \
             also keeps the cluster to one default."
        ));
    }
    let create = || match settings.provisioner {
        Some(_) => Ok(manage::create(key, settings, metadata)),
        None => Err(format!(
            "Cannot create storage class {key}: it does not exist yet, so give its provisioner."
        )),
    };
    let class = match class {
        None => return create().map(Some),
        Some(class) if class.is_terminating() => {
            return Ok(Some(create()?.held(manage::still_terminating(class))));
        }
        Some(class) => class,
    };

    let edit = edit(class, settings, metadata);
    match Difference::immutable(&edit.differences) {
        None => Ok(edit.in_place()),
        Some(_) if *replace && class.metadata.finalizers.iter().flatten().next().is_some() => {
            Err(format!(
                "Cannot replace storage class {key}: a finalizer would keep the old one from going, and \
             the cluster would be left without a usable one. Remove the finalizer first."
            ))
        }
        Some(_) if *replace => Ok(Some(edit.by_replacement())),
        Some(changes) => Err(format!(
            "Cannot change storage class {key}, {changes}: that is fixed when a class is created. \
             Set replace: true to create it anew; existing volumes stay as they are."
        )),
    }
}

fn edit<'a>(
    class: &'a Class,
    wanted: &ClassSettings,
    metadata: &Metadata,
) -> Edit<'a, ClassSettings> {
    let mut edit = Edit::new(class, wanted, metadata);
    if edit.difference("default").is_some() {
        edit.amend(json!({"metadata": {"annotations": {LEGACY_DEFAULT_ANNOTATION: null}}}));
    }
    edit
}
