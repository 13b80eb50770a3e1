//! Why a claim is not bound, and whether waiting will help.
//!
//! Events are not enough: a misspelt volume name, for example, causes no event. So this module
//! mirrors the logic of the PersistentVolume controller.

use std::time::Duration;

use slipway_kubernetes::{
    client::{Key, Object},
    manage::{ObjectSettings, message_of},
    values::ClassName,
};
use slipway_module::{Verdict, fields, text};

use super::{
    Claim, ClaimSettings, RelatedObjects,
    stored::{class_name, is_disposable},
    volume_index::mismatch,
};
use crate::{
    class::{self, Class},
    volume::{Ownership, Volume},
    workloads::pod_names,
};

/// Fragments of provisioner errors that are permanent. Other errors, such as a timeout or an
/// exceeded quota, may succeed when the provisioner retries.
const FINAL_ERRORS: &[&str] = &[
    "InvalidArgument",
    "Unimplemented",
    "OutOfRange",
    "not supported",
    "does not support",
    "no volume plugin matched",
    "unable to create directory",
    // The data source is incompatible with the claim.
    "must be greater than or equal in size",
    "is less than the size",
    "must have the same volume mode",
    "modifies the mode of the source volume",
    "is not handled by CSI driver",
    "does not belong to the right APIGroup",
    "volume content source missing",
    "storageclass cannot be empty",
    // The storage class or the attributes class is misconfigured.
    "found unknown parameter key",
    "fstype specified in parameters with both",
    "secrets specified",
    "invalid tokens",
    "does not match driver name",
];
/// Long enough for the provisioner to retry once.
const FINAL_ERROR_GRACE: Duration = Duration::from_secs(5);

/// The ways in which a claim without a `volume_name` can get a volume.
pub(super) struct BindingRoute<'a> {
    pub(super) class: Option<&'a Class>,
    pub(super) provisioner: Option<&'a str>,
    pub(super) looks_at_volumes: bool,
    pub(super) may_wait_for_pod: bool,
}

impl<'a> BindingRoute<'a> {
    pub(super) fn of(claim: &ClaimSettings, related: &'a RelatedObjects) -> Self {
        let name = claim.storage_class.as_deref();
        let class = name.and_then(|name| related.classes.get(&Key::global(name)));
        let provisioner = class.and_then(class::provisioner);
        let class_unknown = name != Some("") && !related.classes.is_known();
        Self {
            class,
            provisioner,
            looks_at_volumes: !class_unknown && (provisioner.is_none() || claim.has_selector()),
            may_wait_for_pod: class_unknown || class.is_some_and(class::waits_for_pod),
        }
    }
}

/// The expected outcome for a claim that is not bound.
pub(super) struct ExpectedBinding<'a> {
    pub(super) verdict: Verdict,
    /// The volume that the controller is about to bind the claim to.
    pub(super) volume: Option<&'a Volume>,
}

impl From<Verdict> for ExpectedBinding<'_> {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, volume: None }
    }
}

pub(super) fn expected_binding<'a>(
    claim: &Claim,
    related: &'a RelatedObjects,
) -> ExpectedBinding<'a> {
    Diagnosis { key: claim.key(), claim: Some(claim), settings: ClaimSettings::of(claim), related }
        .expected_binding()
}

/// Predicts the binding of a claim that has not been created yet.
pub(super) fn forecast<'a>(
    key: &Key,
    settings: &ClaimSettings,
    related: &'a RelatedObjects,
) -> ExpectedBinding<'a> {
    let settings = settings.as_created(&related.classes);
    Diagnosis { key: key.clone(), claim: None, settings, related }.expected_binding()
}

struct Diagnosis<'a, 'c> {
    key: Key,
    claim: Option<&'c Claim>,
    settings: ClaimSettings,
    related: &'a RelatedObjects,
}

impl<'a> Diagnosis<'a, '_> {
    fn expected_binding(&self) -> ExpectedBinding<'a> {
        match self.settings.volume_name.as_deref() {
            Some(name) => self.for_volume(&Key::global(name)),
            None => self.for_any_volume(),
        }
    }

    fn for_volume(&self, key: &Key) -> ExpectedBinding<'a> {
        let Some(volume) = self.related.volumes.get(key) else {
            return ExpectedBinding::from(if self.related.volumes.is_known() {
                self.cannot_bind(&format!(
                    "its volume, {key}, does not exist. Create the volume, or {}",
                    self.advice_to_change("volume_name"),
                ))
            } else {
                self.pending(&format!(
                    "it is waiting for volume {key}, which this account may not read"
                ))
            });
        };
        // If the volume is reserved for the claim, the controller binds it without checking that
        // they match.
        match self.obstacle(volume).filter(|_| !self.holds(volume)) {
            None => self.binding_to(volume),
            Some(obstacle) => ExpectedBinding::from(self.cannot_bind(&format!(
                "volume {key} cannot be used, because {obstacle}. Change the volume, or {}",
                self.advice_to_change("its options"),
            ))),
        }
    }

    fn for_any_volume(&self) -> ExpectedBinding<'a> {
        let route = BindingRoute::of(&self.settings, self.related);
        let volume_index = route.looks_at_volumes.then(|| self.related.volume_index());
        let belongs_to_claim = |volume: &&Volume| {
            self.holds(volume) && (volume.claim_uid().is_some() || self.obstacle(volume).is_none())
        };
        if let Some(reserved) = volume_index
            .and_then(|volume_index| volume_index.referring_to(&self.key).find(belongs_to_claim))
        {
            return self.binding_to(reserved);
        }
        if let Some(verdict) = self.first_consumer(&route) {
            return verdict.into();
        }
        if let Some(free) =
            volume_index.and_then(|volume_index| volume_index.free_for(&self.settings))
        {
            return self.binding_to(free);
        }
        ExpectedBinding::from(if let Some(provisioner) = route.provisioner {
            self.provisioning(provisioner, &route)
        } else if !route.looks_at_volumes || !self.related.volumes.is_known() {
            self.by_events()
        } else if self.settings.storage_class.is_none()
            && self.related.classes.iter().any(class::is_default)
        {
            self.pending("the controller has not assigned it the default storage class yet")
        } else {
            self.cannot_bind(&format!("{}. {}", self.no_provisioner(&route), self.no_volume()))
        })
    }

    fn binding_to(&self, volume: &'a Volume) -> ExpectedBinding<'a> {
        let verdict =
            self.pending(&format!("the controller has not bound it to {} yet", volume.subject()));
        ExpectedBinding { verdict, volume: Some(volume) }
    }

    /// The verdict while a `WaitForFirstConsumer` class delays binding.
    fn first_consumer(&self, route: &BindingRoute<'_>) -> Option<Verdict> {
        let has_node =
            self.claim.and_then(|it| it.annotation("volume.kubernetes.io/selected-node"));
        let announced =
            self.claim.and_then(|it| self.related.events.last_message(it, "WaitForFirstConsumer"));
        let confirmed = self.related.classes.is_known() || announced.is_some();
        if !route.may_wait_for_pod || !confirmed || has_node.is_some() {
            return None;
        }
        let users = self.related.live_users(&self.key);
        let Some(first) = users.first() else {
            return Some(Verdict::DoneWithNote(format!(
                "The claim {} stays Pending until a pod uses it, because its storage class, {}, \
                 has volume_binding_mode WaitForFirstConsumer.",
                self.key,
                self.settings.storage_class.as_deref().unwrap_or_default(),
            )));
        };
        let unschedulable =
            first.why_unschedulable().map(|why| format!(" ({})", why.trim_end_matches('.')));
        Some(self.pending(&format!(
            "it binds when the scheduler places {}{}",
            pod_names(users.iter().copied()),
            unschedulable.unwrap_or_default(),
        )))
    }

    fn provisioning(&self, provisioner: &str, route: &BindingRoute<'_>) -> Verdict {
        // Ignore errors that are older than the class: it may have been recreated to fix them.
        let since = route.class.and_then(|class| class.metadata.creation_timestamp.as_ref());
        let events = &self.related.events;
        match self.claim.and_then(|it| events.last_message_since(it, "ProvisioningFailed", since)) {
            Some(error) if FINAL_ERRORS.iter().any(|marker| error.contains(marker)) => {
                let why = format!(
                    "The claim {} cannot bind: provisioner {provisioner} says: {error}. Correct \
                     the class, or {}.",
                    self.key,
                    self.advice_to_change("its options"),
                );
                Verdict::Failed { why, grace: FINAL_ERROR_GRACE }
            }
            Some(error) => self.pending(&format!("provisioner {provisioner} says: {error}")),
            None if self.settings.has_selector() => self.pending(&format!(
                "most provisioners do not support a claim with a selector. {}",
                self.no_volume()
            )),
            None => self.pending(&format!(
                "provisioner {provisioner} has not made its volume. If this persists, check that \
                 the provisioner is running"
            )),
        }
    }

    fn by_events(&self) -> Verdict {
        let latest = self.claim.and_then(|it| self.related.events.about(it).last()).map(message_of);
        self.pending(&match latest {
            Some(message) => format!("its latest event says: {message}"),
            None => "this account may not read the classes, volumes or events that would show the \
                 cause"
                .into(),
        })
    }

    fn no_provisioner(&self, route: &BindingRoute<'_>) -> String {
        match self.settings.storage_class.as_deref() {
            None => "it names no storage class and the cluster has no default one".to_owned(),
            Some("") => "it has no storage class, so it needs an existing volume".to_owned(),
            Some(name) if route.class.is_some() => {
                format!("its storage class, {name}, has no provisioner")
            }
            Some(name) => class::missing(name, &self.related.classes),
        }
    }

    fn no_volume(&self) -> String {
        const MOST_EXPLAINED: usize = 3;
        let volume_index = self.related.volume_index();
        if !volume_index.has_class(self.settings.storage_class.as_deref().unwrap_or_default()) {
            let advice = self.advice_to_change("storage_class");
            return format!("No volume has that class either: create one, or {advice}");
        }
        let candidates = volume_index.selected_by(&self.settings).take(MOST_EXPLAINED);
        let obstacles: Vec<String> = candidates
            .filter_map(|volume| Some(format!("{} ({})", volume.name(), self.obstacle(volume)?)))
            .collect();
        if obstacles.is_empty() {
            let selector = text::value(&fields::show(&self.settings.selector));
            return format!(
                "No volume of that class matches its selector, {selector}: add those labels to a \
                 volume"
            );
        }
        format!("No volume fits, for example {}: create one that does", text::one_of(obstacles))
    }

    /// Whether the volume is reserved for this claim, or is in the middle of being bound to it.
    fn holds(&self, volume: &Volume) -> bool {
        match volume.claim_uid() {
            None => volume.claim().as_ref() == Some(&self.key),
            uid => uid == self.claim.and_then(|claim| claim.metadata.uid.as_deref()),
        }
    }

    fn obstacle(&self, volume: &Volume) -> Option<String> {
        let with_class = |storage_class| ClaimSettings { storage_class, ..self.settings.clone() };
        match volume.ownership() {
            _ if volume.is_terminating() => Some("it is being deleted".to_owned()),
            Ownership::Reserved(key) if key != self.key => {
                Some(format!("it is reserved for claim {key}"))
            }
            Ownership::Bound(key) if key != self.key => Some(format!("it is bound to claim {key}")),
            Ownership::Bound(key) | Ownership::Released(key) => Some(format!(
                "it is Released, with the data of an earlier claim {key}; pvc with recover gives \
                 it back to that claim, and persistent_volume with rebind to any"
            )),
            // If the server has assigned no class, the claim only matches volumes without a class.
            Ownership::Free
                if self
                    .claim
                    .map_or(self.related.classes.is_known(), |it| class_name(it).is_none()) =>
            {
                let no_class = ClassName::try_from(String::new()).ok();
                mismatch(&with_class(self.settings.storage_class.clone().or(no_class)), volume)
            }
            Ownership::Free => mismatch(&self.settings, volume),
            // The controller does not compare the class of a volume that is reserved for the claim.
            Ownership::Reserved(_) => mismatch(&with_class(None), volume),
        }
    }

    fn advice_to_change(&self, what: &str) -> String {
        if self.claim.is_none_or(is_disposable) {
            format!("correct {what}")
        } else {
            format!("remove the claim, which holds no data, and correct {what}")
        }
    }

    fn pending(&self, why: &str) -> Verdict {
        Verdict::Pending(format!("The claim {} is Pending: {why}.", self.key))
    }

    fn cannot_bind(&self, why: &str) -> Verdict {
        let created = if self.claim.is_some() { "" } else { ", and so is not created" };
        Verdict::failed(format!("The claim {} cannot bind{created}: {why}.", self.key))
    }
}
