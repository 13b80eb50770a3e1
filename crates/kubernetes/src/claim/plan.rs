//! The step that one claim needs, or why it is refused.

use slipway_module::{State, Step, fields::Difference};

use super::{
    Claim, ClaimOptions, ClaimSettings, Needs, Surroundings, binding, capacity, is_bound, request,
    resize_is_infeasible, surroundings::pod_names, volume_key,
};
use crate::{
    class,
    client::{Key, Object, Write},
    manage::{self, Edit, Managed, Plan},
    values::Size,
    volume::{Tenure, Volume, VolumeSettings},
};

type Planned = Result<Option<Step<Write>>, String>;

/// What [`Planner::step`] will look at.
pub(super) fn note_needs(
    claim: Option<&Claim>,
    options: &ClaimOptions,
    must_bind: bool,
    needs: &mut Needs<'_>,
) {
    let ClaimSettings { size, volume_name, storage_class, .. } = &options.settings;
    match (options.state, claim) {
        (State::Absent, None) => {}
        (State::Absent, Some(claim)) => {
            needs.users_of(claim);
            needs.volumes.extend(volume_key(claim));
        }
        (State::Present, Some(claim)) if claim.is_terminating() => needs.users_of(claim),
        (State::Present, Some(claim)) => needs.classes |= *size > request(claim),
        (State::Present, None) => {
            needs.volumes.extend(volume_name.as_deref().map(Key::global));
            needs.classes |= must_bind && volume_name.is_some() && storage_class.is_none();
        }
    }
}

pub(super) struct Planner<'a> {
    pub(super) key: &'a Key,
    pub(super) options: &'a ClaimOptions,
    pub(super) around: &'a Surroundings,
    pub(super) must_bind: bool,
}

impl Planner<'_> {
    /// `plan` takes the warnings.
    pub(super) fn step(&self, claim: Option<&Claim>, plan: &mut Plan) -> Planned {
        match (self.options.state, claim) {
            (State::Present, None) => self.create(plan).map(Some),
            (State::Present, Some(claim)) if claim.is_terminating() => self.succeed(claim, plan),
            (State::Present, Some(claim)) => self.change(claim, plan),
            (State::Absent, Some(claim)) => self.delete(claim, plan),
            (State::Absent, None) => Ok(None),
        }
    }

    fn create(&self, plan: &mut Plan) -> Result<Step<Write>, String> {
        let key = self.key;
        let settings = self.options.settings.for_creation();
        settings.check().map_err(|problem| format!("Cannot create claim {key}: {problem}."))?;
        let named = settings.volume_name.as_deref().map(Key::global);
        if let Some(volume) = named.and_then(|name| self.around.volumes.get(&name)) {
            self.check_fit(settings.clone(), volume, plan)?;
        }
        Ok(manage::create(key, &settings, &self.options.metadata))
    }

    /// Before the claim is made, because it could not be corrected afterwards.
    fn check_fit(
        &self,
        mut settings: ClaimSettings,
        volume: &Volume,
        plan: &mut Plan,
    ) -> Result<(), String> {
        let refusal = |misfit| {
            let (key, volume) = (self.key, volume.subject());
            format!("Cannot create claim {key} on {volume}: {misfit}. Make the two agree.")
        };
        if Tenure::of(volume) == Tenure::Reserved(self.key.clone()) {
            // The controller would bind the two unchecked, and the claim get less than it asks.
            settings.storage_class = None;
            if let Some(misfit) = binding::misfit(&settings, volume) {
                plan.needs(refusal(misfit));
            }
            return Ok(());
        }
        settings.storage_class =
            settings.storage_class.or_else(|| class::assigned(&self.around.classes));
        let misfit = binding::misfit(&settings, volume).filter(|_| self.must_bind);
        misfit.map(refusal).map_or(Ok(()), Err)
    }

    /// A claim that is being deleted still looks present, but no new pod can use it.
    fn succeed(&self, doomed: &Claim, plan: &mut Plan) -> Planned {
        let users = self.around.users(doomed).unwrap_or_default();
        if !self.options.is_vacated && users.iter().any(|pod| !pod.is_terminating()) {
            return Err(format!(
                "The claim {} is being deleted (Terminating), which cannot be undone, and is held \
                 only by {}. Save any data that you need, then remove the pods and run again for \
                 a new claim.",
                self.key,
                pod_names(users),
            ));
        }
        Ok(Some(self.create(plan)?.held(manage::still_terminating(doomed))))
    }

    fn change(&self, claim: &Claim, plan: &mut Plan) -> Planned {
        let key = self.key;
        let mut wanted = self.options.settings.clone();
        if let (Some(size), Some(requested)) = (&wanted.size, request(claim))
            && *size != requested
            && !self.should_resize(claim, &requested, size, plan)?
        {
            wanted.size = None;
        }

        let edit = Edit::new(claim, &wanted, &self.options.metadata);
        if let Some(changes) = Difference::immutable(&edit.differences) {
            let way_forward = if is_bound(claim) {
                "Make a new claim and copy the data to it, or leave the option out"
            } else {
                "It is not bound, so remove it with state: absent and create it again"
            };
            return Err(format!(
                "Cannot change claim {key}, {changes}: that is fixed when a claim is created. \
                 {way_forward}."
            ));
        }
        if let Some(change) =
            edit.difference("volume_attributes_class").filter(|_| !is_bound(claim))
        {
            return Err(format!("Cannot change claim {key}, {change}, until it is bound."));
        }
        Ok(edit.in_place())
    }

    fn should_resize(
        &self,
        claim: &Claim,
        requested: &Size,
        size: &Size,
        plan: &mut Plan,
    ) -> Result<bool, String> {
        let key = self.key;
        let Some(capacity) = capacity(claim).filter(|_| is_bound(claim)) else {
            return Err(format!(
                "Cannot change claim {key}, size from {requested} to {size}: only a bound claim \
                 can be resized. Let it bind, or remove it with state: absent and create it again."
            ));
        };
        if size > requested {
            return match self.around.obstacle_to_growth(claim) {
                None => Ok(true),
                Some(_) if *size <= capacity => {
                    plan.warn(format!(
                        "The claim {key} keeps its request for {requested}, which cannot be \
                         raised. Its volume already gives it {capacity}."
                    ));
                    Ok(false)
                }
                Some(obstacle) => Err(format!(
                    "Cannot grow claim {key}, size from {requested} to {size}: {obstacle}. Use a \
                     class that allows expansion, or copy the data to a larger claim."
                )),
            };
        }
        if *size <= capacity {
            return Err(format!(
                "Cannot shrink claim {key}, size from {requested} to {size}: a claim can only \
                 grow. Set size to {requested}, or make a smaller claim and copy the data to it."
            ));
        }
        // A growth that has not happened yet can be scaled back, but is not ours to take away.
        let is_ours = manage::owns(&claim.metadata, &["spec", "resources", "requests", "storage"]);
        if is_ours || resize_is_infeasible(claim) {
            return Ok(true);
        }
        Err(format!(
            "Cannot lower claim {key}, size from {requested} to {size}: someone else is growing \
             it from {capacity} to {requested}. Set size to {requested}, or agree on one with them."
        ))
    }

    fn delete(&self, claim: &Claim, plan: &mut Plan) -> Planned {
        let key = self.key;
        if let Some((named, its)) =
            self.options.settings.volume_name.as_ref().zip(volume_key(claim))
            && **named != its.name
        {
            return Err(format!(
                "Cannot delete claim {key}: its volume is {its}, not {named}, so it may be someone \
                 else's. Leave out volume_name to delete it all the same."
            ));
        }
        let users = match self.around.users(claim) {
            _ if self.options.force => &[],
            Some(users) => users,
            None => {
                return Err(format!(
                    "Cannot delete claim {key}: this account may not list pods there, so it is \
                     not known whether any uses it. Grant list on pods, or set force."
                ));
            }
        };
        if users.iter().any(|pod| !pod.is_terminating()) {
            return Err(format!(
                "Cannot delete claim {key}: it is used by {}. Remove the pods first, or set force \
                 to have the claim go when they do.",
                pod_names(users),
            ));
        }
        if claim.is_terminating() {
            return Ok(None);
        }

        self.warn_of_data_loss(claim, plan);
        let step = manage::delete(claim);
        // A pod that is stopping may be about to come back, as a StatefulSet's does.
        Ok(Some(match users {
            [] => step,
            _ => step.held(format!("The claim {key} is in use until {} stops.", pod_names(users))),
        }))
    }

    fn warn_of_data_loss(&self, claim: &Claim, plan: &mut Plan) {
        let key = self.key;
        let Some(name) = volume_key(claim).filter(|_| is_bound(claim)) else { return };
        match self.around.volumes.get(&name).map(VolumeSettings::of) {
            Some(volume) if volume.erases_data() => plan.warn(format!(
                "The data goes with claim {key}: the reclaim policy of volume {name} is not Retain."
            )),
            None if !self.around.volumes.is_known() => plan.warn(format!(
                "The data may go with claim {key}: this account may not read the reclaim policy \
                 of volume {name}."
            )),
            _ => {}
        }
    }
}
