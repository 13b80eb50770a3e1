//! The steps that one class needs, or why they are refused.

use serde_json::json;
use slipway_kubernetes::{
    client::{Key, Object, Objects, Write},
    manage::{self, Edit, Metadata, Plan},
    values::Annotations,
};
use slipway_module::{State, Step, fields::Difference};

use super::{
    Class, ClassOptions, ClassSettings, DEFAULT_ANNOTATIONS, LEGACY_DEFAULT_ANNOTATION, is_default,
    replacement::{self, PendingReplacement},
};

pub(crate) fn plan(key: &Key, options: &ClassOptions, classes: &Objects<Class>, plan: &mut Plan) {
    let class = classes.get(key);
    let backup = classes.get(&replacement::backup_key(key));
    if options.state == State::Absent {
        let left = backup.into_iter().chain(class).filter(|class| !class.is_terminating());
        return plan.extend(left.map(manage::delete));
    }
    let needed = need(key, options, class);
    if let Some(pending) = PendingReplacement::find(key, classes) {
        return plan.push(pending.next_step(needed.ok().and_then(Need::into_replacement)));
    }
    match needed {
        Ok(Need::Step(step)) => plan.extend(step),
        Ok(Need::Replacement(edit)) => replacement::begin(edit, plan),
        Err(refusal) => plan.refuse(refusal),
    }
    if options.settings.default == Some(true) {
        // Unset the other defaults afterwards, so that the cluster always has a default class.
        plan.next_stage();
        let demoted = ClassSettings { default: Some(false), ..ClassSettings::default() };
        for other_default in classes.iter().filter(|other| other.key() != *key && is_default(other))
        {
            plan.extend(edit(other_default, &demoted, &Metadata::default()).in_place());
        }
    }
}

enum Need<'a> {
    Step(Option<Step<Write>>),
    Replacement(Edit<'a, ClassSettings>),
}

impl<'a> Need<'a> {
    fn into_replacement(self) -> Option<Edit<'a, ClassSettings>> {
        if let Self::Replacement(edit) = self { Some(edit) } else { None }
    }
}

fn need<'a>(
    key: &Key,
    ClassOptions { settings, metadata, replace, .. }: &ClassOptions,
    class: Option<&'a Class>,
) -> Result<Need<'a>, String> {
    let mut annotations = metadata.annotations.iter().flat_map(Annotations::pairs);
    if let Some((annotation, _)) = annotations.find(|(key, _)| DEFAULT_ANNOTATIONS.contains(key)) {
        return Err(format!(
            "Cannot annotate storage class {key} with {annotation}: use the default option, which \
             also ensures that the cluster has only one default class."
        ));
    }
    let create = || match settings.provisioner {
        Some(_) => Ok(manage::create(key, settings, metadata)),
        None => Err(format!(
            "Cannot create storage class {key}: it does not exist yet, so give its provisioner."
        )),
    };
    let class = match class {
        None => return create().map(Some).map(Need::Step),
        Some(class) if class.is_terminating() => {
            return Ok(Need::Step(Some(create()?.held(manage::still_terminating(class)))));
        }
        Some(class) => class,
    };

    let edit = edit(class, settings, metadata);
    match Difference::immutable(&edit.differences) {
        None => Ok(Need::Step(edit.in_place())),
        Some(_) if *replace && class.metadata.finalizers.iter().flatten().next().is_some() => {
            Err(format!(
                "Cannot replace storage class {key}: a finalizer would block the deletion of the \
                 old class, and leave the cluster without a usable one. Remove the finalizer \
                 first."
            ))
        }
        Some(_) if *replace => Ok(Need::Replacement(edit)),
        Some(changes) => Err(format!(
            "Cannot change storage class {key}, {changes}: that is fixed when a class is created. \
             Set replace: true to recreate it; existing volumes stay as they are."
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
