//! The steps that one claim needs, or why they are refused.

use slipway_kubernetes::{
    client::{Key, Object},
    manage::{self, Edit, ObjectSettings, Plan},
};
use slipway_module::{
    State,
    fields::{Difference, Settings},
};

use super::{
    Claim, ClaimOptions, ClaimSettings, Needs, Surroundings,
    stored::{capacity, is_bound, is_disposable, request, volume_key},
};

/// The error is a refusal.
pub(super) type Planned = Result<(), String>;

/// What [`Planner::plan`] will look at.
pub(super) fn note_needs<'a>(
    key: &'a Key,
    claim: Option<&'a Claim>,
    options: &'a ClaimOptions,
    must_bind: bool,
    needs: &mut Needs<'a>,
) {
    let (settings, sets_policy) = (&options.settings, options.reclaim_policy.is_some());
    let (is_present, is_going) =
        (options.state == State::Present, claim.is_some_and(Object::is_terminating));
    let wanted = claim.filter(|_| is_present && !is_going).map(|claim| options.settings_for(claim));
    let differences =
        claim.zip(wanted).map(|(claim, wanted)| ClaimSettings::of(claim).differences(&wanted));
    let differs = |field| differences.iter().flatten().any(|it| it.field == field);
    let may_be_remade =
        claim.is_some_and(is_disposable) && differences.iter().flatten().next().is_some();
    let may_be_created = is_present
        && (claim.is_none() || is_going || may_be_remade || options.context.replaces_namesake);

    if let Some(claim) = claim {
        let is_deleted = !is_present || is_going || may_be_remade;
        if is_deleted {
            needs.users_of(key);
        }
        if is_deleted || sets_policy || differs("size") {
            needs.volumes.extend(volume_key(claim));
        }
        if !is_present && !options.force {
            needs.controllers_in.extend(key.namespace.clone());
        }
        if is_present && must_bind || sets_policy || may_be_remade {
            needs.to_explain.push(claim);
        }
        needs.classes |= (!is_present || is_going) && is_bound(claim)
            || differs("size")
            || settings.data_source.is_some();
        needs.features |=
            differs("volume_attributes_class") || differs("size") && settings.size < request(claim);
    }
    if may_be_created || sets_policy {
        needs.volumes.extend(settings.volume_name.as_deref().map(Key::global));
    }
    if may_be_created {
        if must_bind && !options.context.volume_is_planned || sets_policy {
            needs.to_forecast.push(settings);
        }
        if sets_policy {
            needs.users_of(key);
        }
        needs.to_fill.extend(settings.data_source.as_ref().map(|_| (key, settings)));
        needs.features |= settings.has_attributes_class();
    }
}

impl ClaimOptions {
    /// The task's settings, less a size that the claim already meets.
    pub(super) fn settings_for(&self, claim: &Claim) -> ClaimSettings {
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
    pub(super) around: &'a Surroundings,
    pub(super) must_bind: bool,
}

impl Planner<'_> {
    pub(super) fn plan(&self, claim: Option<&Claim>, plan: &mut Plan) -> Planned {
        if self.options.state == State::Absent {
            return self.delete(claim, plan);
        }
        let claim = claim.filter(|_| !self.options.context.replaces_namesake);
        let erasure = self.reclaim(claim, plan)?;
        match claim {
            None => {
                let creation = self.creation(plan)?;
                plan.push(creation);
                self.reclaim_once_bound(None, plan);
                Ok(())
            }
            Some(doomed) if doomed.is_terminating() => self.succeed(doomed, plan),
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
                    "Cannot take volume_attributes_class {current} from claim {key}: a class that \
                     has been applied can only be replaced. Name another, or leave the option out."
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
            Some(changes) if is_disposable(claim) => self.remake(claim, &changes, plan),
            Some(changes) if is_bound => Err(format!(
                "Cannot change claim {key}, {changes}: that is fixed when a claim is created. Make a \
                 new claim and copy the data to it, or leave the option out."
            )),
            Some(changes) => Err(format!(
                "Cannot change claim {key}, {changes}: only a bound claim can change, and only its \
                 size and volume_attributes_class. Let it bind, or remove it with state: absent and \
                 create it again."
            )),
        }
    }

    pub(super) fn check_attributes_class(&self) -> Planned {
        if self.options.settings.has_attributes_class() && !self.around.features.attributes_classes
        {
            return Err(format!(
                "Cannot give claim {} a volume_attributes_class: this server has no such classes, and \
                 would silently drop the field. They need Kubernetes 1.34. Leave the option out.",
                self.key,
            ));
        }
        Ok(())
    }
}
