//! The steps that one claim needs, or why they are refused.

use slipway_kubernetes::{
    client::{Key, Object},
    manage::{self, Edit, ObjectSettings, Plan},
    values::VolumeMode,
};
use slipway_module::{
    State,
    fields::{Difference, Settings},
};

use super::{
    Claim, ClaimOptions, ClaimSettings, Context, MIGRATE_OPTION, RelatedObjects, RequiredReads,
    stored::{capacity, is_bound, is_disposable, request, volume_key},
};

/// `Err` holds the reason for refusing the task.
pub(super) type Planned = Result<(), String>;

/// Adds to `reads` the related objects that [`Planner::plan`] will need.
pub(super) fn add_required_reads<'a>(
    key: &'a Key,
    claim: Option<&'a Claim>,
    options: &'a ClaimOptions,
    must_bind: bool,
    reads: &mut RequiredReads<'a>,
) {
    let (settings, sets_policy) = (&options.settings, options.reclaim_policy.is_some());
    let (is_present, is_terminating) =
        (options.state == State::Present, claim.is_some_and(Object::is_terminating));
    let wanted =
        claim.filter(|_| is_present && !is_terminating).map(|claim| options.settings_for(claim));
    let differences =
        claim.zip(wanted).map(|(claim, wanted)| ClaimSettings::of(claim).differences(&wanted));
    let differs = |field| differences.iter().flatten().any(|it| it.field == field);
    let may_be_recreated =
        claim.is_some_and(is_disposable) && differences.iter().flatten().next().is_some();
    let may_be_created = is_present
        && (claim.is_none()
            || is_terminating
            || may_be_recreated
            || options.context.replaces_existing);

    if let Some(claim) = claim {
        let is_deleted = !is_present || is_terminating || may_be_recreated;
        if is_deleted {
            reads.add_users_of(key);
        }
        if is_deleted || sets_policy || differs("size") {
            reads.volumes.extend(volume_key(claim));
        }
        if !is_present && !options.force {
            reads.controllers_in.extend(key.namespace.clone());
        }
        if is_present && must_bind || sets_policy || may_be_recreated {
            reads.to_explain.push(claim);
        }
        reads.classes |= (!is_present || is_terminating) && is_bound(claim)
            || differs("size")
            || settings.data_source.is_some();
        reads.features |=
            differs("volume_attributes_class") || differs("size") && settings.size < request(claim);
    }
    if may_be_created || sets_policy {
        reads.volumes.extend(settings.volume_name.as_deref().map(Key::global));
    }
    if may_be_created {
        if must_bind && !options.context.volume_is_planned || sets_policy {
            reads.to_forecast.push(settings);
        }
        if sets_policy {
            reads.add_users_of(key);
        }
        reads.to_start_empty.extend(options.starts_empty().then_some(settings));
        reads.to_fill.extend(settings.data_source.as_ref().map(|_| (key, settings)));
        reads.features |= settings.has_attributes_class();
    }
}

impl ClaimOptions {
    /// Whether a new claim is meant to get a new, empty volume.
    pub(super) fn starts_empty(&self) -> bool {
        let Context { volume_is_planned, replaces_existing, .. } = self.context;
        let has_origin = self.settings.volume_name.is_some() || self.settings.data_source.is_some();
        !has_origin && !volume_is_planned && !replaces_existing
    }

    /// The task's settings. With `size_is_minimum`, `size` is dropped if the claim is already large
    /// enough.
    pub(crate) fn settings_for(&self, claim: &Claim) -> ClaimSettings {
        let current = ClaimSettings::of(claim);
        let mut wanted = manage::as_admitted(claim, &current, &self.settings);
        let met = [current.size, capacity(claim)];
        wanted
            .size
            .take_if(|size| self.size_is_minimum && met.iter().flatten().any(|has| *has >= *size));
        wanted
    }
}

pub(super) struct Planner<'a> {
    pub(super) key: &'a Key,
    pub(super) options: &'a ClaimOptions,
    pub(super) related: &'a RelatedObjects,
    pub(super) must_bind: bool,
}

impl Planner<'_> {
    pub(super) fn plan(&self, claim: Option<&Claim>, plan: &mut Plan) -> Planned {
        if self.options.state == State::Absent {
            return self.delete(claim, plan);
        }
        let claim = claim.filter(|_| !self.options.context.replaces_existing);
        let erasure = self.reclaim(claim, plan)?;
        match claim {
            None => {
                let creation = self.creation(plan)?;
                plan.push(creation);
                self.reclaim_once_bound(None, plan);
                Ok(())
            }
            Some(terminating) if terminating.is_terminating() => {
                self.recreate_after_deletion(terminating, plan)
            }
            Some(claim) => {
                plan.extend(erasure);
                self.change(claim, plan)
            }
        }
    }

    fn change(&self, claim: &Claim, plan: &mut Plan) -> Planned {
        let (key, is_bound) = (self.key, is_bound(claim));
        self.check_was_filled(claim)?;
        let mut wanted = self.options.settings_for(claim);
        if let Some((size, requested)) = wanted.size.as_ref().zip(request(claim))
            && is_bound
            && *size != requested
            && !self.should_resize(claim, &requested, size, plan)?
        {
            wanted.size = None;
        }

        let edit = Edit::new(claim, &wanted, &self.options.metadata);
        let mut differences = edit.differences.clone();
        for difference in &mut differences {
            difference.in_place &=
                is_bound || !matches!(difference.field, "size" | "volume_attributes_class");
        }
        if edit.difference("volume_attributes_class").is_some() {
            self.check_attributes_class()?;
            let status = claim.status.as_ref();
            if let Some(current) =
                status.and_then(|it| it.current_volume_attributes_class_name.as_ref())
                && !wanted.has_attributes_class()
            {
                return Err(format!(
                    "Cannot remove volume_attributes_class {current} from claim {key}: a class \
                     that has been applied can only be replaced. Name another class, or omit the \
                     option."
                ));
            }
        }
        match Difference::immutable(&differences) {
            None => {
                plan.extend(edit.in_place());
                if !is_bound {
                    self.reclaim_once_bound(Some(claim), plan);
                }
                Ok(())
            }
            Some(changes) if is_disposable(claim) => self.recreate(claim, &changes, plan),
            Some(changes) if is_bound => {
                let remedy = if edit.difference("data_source").is_some() {
                    "Replace its data with pvc's restore: true".to_owned()
                } else if edit.current.volume_mode == Some(VolumeMode::Block)
                    || edit.difference("volume_mode").is_some()
                {
                    "Create another claim".to_owned()
                } else {
                    format!("Copy the data to a new volume with {MIGRATE_OPTION}")
                };
                Err(format!(
                    "Cannot change claim {key}, {changes}: that is fixed when a claim is created. \
                     {remedy}, or omit the option."
                ))
            }
            Some(changes) => Err(format!(
                "Cannot change claim {key}, {changes}: only a bound claim can change, and only its \
                 size and volume_attributes_class. Wait until it is bound, or remove it with \
                 state: absent and create it again."
            )),
        }
    }

    pub(super) fn needs_new_volume(&self, claim: &Claim) -> bool {
        let wanted = self.options.settings_for(claim);
        let differences = ClaimSettings::of(claim).differences(&wanted);
        Difference::immutable(&differences).is_some()
            || wanted.size.is_some_and(|size| self.cannot_reach(claim, &size))
    }

    pub(super) fn check_attributes_class(&self) -> Planned {
        if self.options.settings.has_attributes_class() && !self.related.features.attributes_classes
        {
            return Err(format!(
                "Cannot give claim {} a volume_attributes_class: this server does not support \
                 attributes classes, and would silently drop the field. They need Kubernetes 1.34. \
                 Omit the option.",
                self.key,
            ));
        }
        Ok(())
    }
}
