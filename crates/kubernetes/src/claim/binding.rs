//! Why a claim is not bound, and whether waiting will help.
//!
//! Events alone do not tell: a misspelt volume name causes none. So this follows the reasoning of
//! the controller that binds claims.

use std::time::Duration;

use slipway_module::{Verdict, fields, text};

use super::{Claim, ClaimSettings, Surroundings, class_name, surroundings::pod_names, volume_key};
use crate::{
    class,
    client::{Key, Object},
    manage::{Managed, message_of},
    values::ClassName,
    volume::{Tenure, Volume, VolumeSettings},
};

/// What provisioners say of a request that they will never carry out. Others, such as a time-out or
/// a quota, they retry with some hope.
const FINAL_ERRORS: [&str; 6] = [
    "InvalidArgument",
    "Unimplemented",
    "OutOfRange",
    "not supported",
    "no volume plugin matched",
    "unable to create directory",
];
/// Time for the provisioner to try once more.
const FINAL_ERROR_GRACE: Duration = Duration::from_secs(5);

/// How a claim that names no volume can come by one.
pub(super) struct Route<'a> {
    provisioner: Option<&'a str>,
    pub(super) looks_at_volumes: bool,
    pub(super) may_wait_for_pod: bool,
}

impl<'a> Route<'a> {
    pub(super) fn of(claim: &Claim, around: &'a Surroundings) -> Self {
        let class = around.class_of(claim);
        let provisioner = class.and_then(class::provisioner);
        let has_selector = claim.spec.as_ref().is_some_and(|spec| spec.selector.is_some());
        let has_class = class_name(claim).is_some_and(|name| !name.is_empty());
        let class_unknown = has_class && !around.classes.is_known();
        Self {
            provisioner,
            looks_at_volumes: !class_unknown && (provisioner.is_none() || has_selector),
            may_wait_for_pod: class_unknown || class.is_some_and(class::waits_for_pod),
        }
    }
}

pub(super) fn prospects(claim: &Claim, around: &Surroundings) -> Verdict {
    let mut settings = ClaimSettings::of(claim);
    settings.storage_class = settings.storage_class.or(ClassName::try_from(String::new()).ok());
    let diagnosis = Diagnosis { claim, settings, around };
    match volume_key(claim) {
        Some(volume) => diagnosis.for_volume(&volume),
        None => diagnosis.for_any_volume(),
    }
}

/// How a volume falls short of a claim, in the fields that the claim gives.
pub(super) fn misfit(claim: &ClaimSettings, volume: &Volume) -> Option<String> {
    let offered =
        volume.spec.as_ref().and_then(|spec| spec.volume_attributes_class_name.as_deref());
    let attributes =
        [claim.volume_attributes_class.as_deref(), offered].map(Option::unwrap_or_default);
    let volume = VolumeSettings::of(volume);
    let mode = Some(claim.volume_mode.unwrap_or_default());
    let lacks_modes = match (&claim.access_modes, &volume.access_modes) {
        (Some(wanted), Some(offered)) => !wanted.is_subset(offered),
        _ => false,
    };
    let other_class = claim.storage_class.is_some() && claim.storage_class != volume.storage_class;
    let misfits = [
        (claim.size > volume.size).then(|| contrast("size", &claim.size, &volume.size)),
        lacks_modes.then(|| contrast("access_modes", &claim.access_modes, &volume.access_modes)),
        other_class.then(|| contrast("storage_class", &claim.storage_class, &volume.storage_class)),
        (mode != volume.volume_mode).then(|| contrast("volume_mode", &mode, &volume.volume_mode)),
        (attributes[0] != attributes[1])
            .then(|| contrast("volume_attributes_class", &attributes[0], &attributes[1])),
    ];
    let misfits: Vec<String> = misfits.into_iter().flatten().collect();
    (!misfits.is_empty()).then(|| misfits.join("; "))
}

fn contrast<T: serde::Serialize>(field: &str, claim: &T, volume: &T) -> String {
    let [claim, volume] = [claim, volume].map(|value| text::value(&fields::show(value)));
    format!("the claim asks for {field} {claim} but the volume has {volume}")
}

struct Diagnosis<'a> {
    claim: &'a Claim,
    settings: ClaimSettings,
    around: &'a Surroundings,
}

impl Diagnosis<'_> {
    fn for_volume(&self, key: &Key) -> Verdict {
        let Some(volume) = self.around.volumes.get(key) else {
            return if self.around.volumes.is_known() {
                self.hopeless(&format!(
                    "its volume, {key}, does not exist. Create the volume, or remove the claim \
                     and correct volume_name"
                ))
            } else {
                self.pending(&format!("it waits for volume {key}, which this account may not read"))
            };
        };
        // The controller binds a volume that is reserved for the claim without comparing the two.
        let obstacle = if self.holds(volume) { None } else { self.obstacle(volume) };
        match obstacle {
            None => self.pending(&format!("the controller has yet to bind it to volume {key}")),
            Some(obstacle) => self.hopeless(&format!(
                "volume {key} will not do, as {obstacle}. Change the volume, or remove the claim \
                 and create it again"
            )),
        }
    }

    fn for_any_volume(&self) -> Verdict {
        let route = Route::of(self.claim, self.around);
        let volumes = || self.around.volumes.iter().filter(|_| route.looks_at_volumes);
        let fitting = || volumes().filter(|volume| self.fits(volume));
        let binding_to = |volume: &Volume| {
            self.pending(&format!("the controller has yet to bind it to {}", volume.subject()))
        };

        if let Some(reserved) = fitting().find(|volume| self.holds(volume)) {
            binding_to(reserved)
        } else if let Some(verdict) = self.first_consumer(&route) {
            verdict
        } else if let Some(free) = fitting().next() {
            binding_to(free)
        } else if let Some(provisioner) = route.provisioner {
            self.provisioning(provisioner)
        } else if !route.looks_at_volumes || !self.around.volumes.is_known() {
            self.by_events()
        } else if class_name(self.claim).is_none()
            && self.around.classes.iter().any(class::is_default)
        {
            self.pending("the controller has yet to give it the default storage class")
        } else {
            self.hopeless(&format!("{}. {}", self.no_provisioner(), self.no_volume()))
        }
    }

    /// The verdict while a `WaitForFirstConsumer` class keeps the claim from binding.
    fn first_consumer(&self, route: &Route<'_>) -> Option<Verdict> {
        let has_node = self.claim.annotation("volume.kubernetes.io/selected-node").is_some();
        let confirmed = self.around.classes.is_known()
            || self.around.events.last_said(self.claim, "WaitForFirstConsumer").is_some();
        if !route.may_wait_for_pod || !confirmed || has_node {
            return None;
        }
        let users = self.around.live_users(self.claim);
        let Some(first) = users.first() else {
            return Some(Verdict::DoneWithNote(format!(
                "The {} stays Pending until a pod uses it, because its storage class, {}, has \
                 volume_binding_mode WaitForFirstConsumer.",
                self.claim.subject(),
                class_name(self.claim).unwrap_or_default(),
            )));
        };
        let conditions = first.status.iter().flat_map(|status| status.conditions.iter().flatten());
        let unschedulable = conditions
            .filter(|condition| condition.type_ == "PodScheduled" && condition.status == "False")
            .find_map(|condition| condition.message.as_ref())
            .map(|message| format!(" ({})", message.trim_end_matches('.')));
        Some(self.pending(&format!(
            "it binds when the scheduler places {}{}",
            pod_names(users.iter().copied()),
            unschedulable.unwrap_or_default(),
        )))
    }

    fn provisioning(&self, provisioner: &str) -> Verdict {
        // An error from before the class was made anew says nothing about this one.
        let since = self
            .around
            .class_of(self.claim)
            .and_then(|class| class.metadata.creation_timestamp.as_ref());
        match self.around.events.last_said_since(self.claim, "ProvisioningFailed", since) {
            Some(error) if FINAL_ERRORS.iter().any(|marker| error.contains(marker)) => {
                let why = format!(
                    "The {} cannot bind: provisioner {provisioner} says: {error}. Correct the \
                     class, or remove the claim and create it again.",
                    self.claim.subject(),
                );
                Verdict::Failed { why, grace: FINAL_ERROR_GRACE }
            }
            Some(error) => self.pending(&format!("provisioner {provisioner} says: {error}")),
            None if self.settings.selector.as_ref().is_some_and(|given| !given.is_empty()) => self
                .pending(&format!(
                    "provisioners seldom serve a claim with a selector. {}",
                    self.no_volume()
                )),
            None => self.pending(&format!(
                "provisioner {provisioner} has not made its volume. If that lasts, check that the \
                 provisioner is running"
            )),
        }
    }

    fn by_events(&self) -> Verdict {
        let latest = self.around.events.about(self.claim).last().map(message_of);
        self.pending(&match latest {
            Some(message) => format!("its latest event says: {message}"),
            None => "this account may not read the classes and volumes that would tell why".into(),
        })
    }

    fn no_provisioner(&self) -> String {
        match class_name(self.claim) {
            None => "it names no storage class and the cluster has no default one".to_owned(),
            Some("") => "it has no storage class, so it needs an existing volume".to_owned(),
            Some(name) if self.around.class_of(self.claim).is_some() => {
                format!("its storage class, {name}, provisions nothing")
            }
            Some(name) => class::missing(name, &self.around.classes),
        }
    }

    fn no_volume(&self) -> String {
        const MOST_EXPLAINED: usize = 3;
        let of_class = |volume: &&Volume| {
            VolumeSettings::of(volume).storage_class == self.settings.storage_class
        };
        let mut candidates: Vec<&Volume> = self.around.volumes.iter().filter(of_class).collect();
        if candidates.is_empty() {
            return "No volume has that class either: create one, or remove the claim and give it \
                    another storage_class"
                .to_owned();
        }
        candidates.retain(|volume| self.selects(volume));
        if candidates.is_empty() {
            let selector = text::value(&fields::show(&self.settings.selector));
            return format!("No volume of that class matches its selector, {selector}: label one");
        }
        candidates.sort_by_key(|volume| Tenure::of(volume) != Tenure::Free);
        let obstacles = candidates
            .into_iter()
            .take(MOST_EXPLAINED)
            .filter_map(|volume| Some(format!("{} ({})", volume.name(), self.obstacle(volume)?)));
        format!("No volume fits, such as {}: create one that does", text::one_of(obstacles))
    }

    fn fits(&self, volume: &Volume) -> bool {
        matches!(Tenure::of(volume), Tenure::Bound(_)) && self.holds(volume)
            || (self.holds(volume) || self.selects(volume)) && self.obstacle(volume).is_none()
    }

    fn selects(&self, volume: &Volume) -> bool {
        let labels = volume.metadata.labels.as_ref();
        self.settings.selector.as_ref().is_none_or(|selector| selector.matches(labels))
    }

    /// Whether the volume is reserved for this claim, or is in the middle of being bound to it.
    fn holds(&self, volume: &Volume) -> bool {
        let uid = volume.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref()?.uid.as_ref());
        match Tenure::of(volume) {
            Tenure::Reserved(key) => key == self.claim.key(),
            _ => uid.is_some() && uid == self.claim.metadata.uid.as_ref(),
        }
    }

    fn obstacle(&self, volume: &Volume) -> Option<String> {
        let own = self.claim.key();
        match Tenure::of(volume) {
            _ if volume.is_terminating() => Some("it is being deleted".to_owned()),
            Tenure::Reserved(key) if key != own => Some(format!("it is reserved for claim {key}")),
            Tenure::Bound(key) if key != own => Some(format!("it is bound to claim {key}")),
            Tenure::Bound(key) | Tenure::Released(key) => Some(format!(
                "it is Released, with the data of an earlier claim {key}; persistent_volume with \
                 rebind frees it"
            )),
            Tenure::Free => misfit(&self.settings, volume),
            // The controller does not compare the class of a volume that is reserved for the claim.
            Tenure::Reserved(_) => {
                misfit(&ClaimSettings { storage_class: None, ..self.settings.clone() }, volume)
            }
        }
    }

    fn pending(&self, why: &str) -> Verdict {
        Verdict::Pending(format!("The {} is Pending: {why}.", self.claim.subject()))
    }

    fn hopeless(&self, why: &str) -> Verdict {
        Verdict::failed(format!("The {} cannot bind: {why}.", self.claim.subject()))
    }
}
