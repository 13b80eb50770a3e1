//! The volumes that a change to the provisioner would strand.

use std::{rc::Rc, time::Duration};

use k8s_openapi::api::core::v1::NFSVolumeSource;
use slipway_module::{Failure, Verdict, text};

use super::{
    found::Found,
    names::{Component, INSTANCE},
};
use crate::{
    claim::Claim,
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::{Managed, Part, Plan},
    volume::{Tenure, Volume, VolumeSettings},
};

const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
/// Time for the provisioner to dispose of a volume whose claim has just been deleted.
pub(super) const DISPOSAL_GRACE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Dependents {
    /// All of the cluster's, if they were needed.
    pub(super) all_volumes: Objects<Volume>,
    /// Those that the provisioner made, and those that someone pointed at its server.
    volumes: Vec<Rc<Volume>>,
    claims: Objects<Claim>,
}

impl Dependents {
    pub(super) fn read(reader: &Reader, found: &Found) -> Result<Self, Failure> {
        let all_volumes: Objects<Volume> = reader.list(Filter::default())?;
        let address = found.server_address().filter(|_| found.service.is_ours());
        let trial = found.names.of(Component::Trial).name;
        let depends = |volume: &&Rc<Volume>| {
            let on_our_server =
                address.is_some() && export(volume).map(|nfs| &*nfs.server) == address;
            let is_scratch = VolumeSettings::of(volume).storage_class.as_deref() == Some(&trial);
            (volume.annotation(PROVISIONED_BY) == Some(&found.names.provisioner) || on_our_server)
                && volume.label(INSTANCE) != Some(&found.names.stem)
                && !is_scratch
        };
        let volumes: Vec<_> = all_volumes.shared().filter(depends).cloned().collect();
        let keys: Vec<Key> = volumes.iter().filter_map(|volume| bound_to(volume)).collect();
        let claims = reader.get_all(&keys).if_permitted()?;
        Ok(Self { all_volumes, volumes, claims })
    }

    pub(super) fn any_mounts_from(&self, server: &str) -> bool {
        self.all_volumes.iter().filter_map(export).any(|nfs| nfs.server == server)
    }

    /// Refuses `action` if it would strand a volume. One that the provisioner is about to dispose
    /// of is waited for instead.
    pub(super) fn guard(&self, action: &str, survives: impl Fn(&Volume) -> bool, plan: &mut Plan) {
        let stranded = self.volumes.iter().filter(|volume| !survives(volume));
        let (leaving, staying): (Vec<_>, Vec<_>) =
            stranded.partition(|volume| self.is_leaving(volume));
        let refusal = |volumes: &[&Rc<Volume>], what: &str| {
            let named = text::named("volume", volumes.iter().map(|volume| with_claim(volume)));
            format!("Cannot {action}: {what} {named}")
        };
        if !staying.is_empty() {
            plan.refuse(format!(
                "{}. Move the data and delete them first, or set force.",
                refusal(&staying, "that would strand"),
            ));
        } else if !leaving.is_empty() {
            let why = format!(
                "{}. See its log, or set force.",
                refusal(&leaving, "the provisioner has yet to dispose of"),
            );
            plan.hold_for([Verdict::Failed { why, grace: DISPOSAL_GRACE }]);
        }
    }

    fn is_leaving(&self, volume: &Volume) -> bool {
        let is_released = match Tenure::of(volume) {
            Tenure::Bound(claim) => self.claims.lacks(&claim),
            tenure => matches!(tenure, Tenure::Released(_)),
        };
        is_released && VolumeSettings::of(volume).erases_data()
    }
}

pub(super) fn export(volume: &Volume) -> Option<&NFSVolumeSource> {
    volume.spec.as_ref()?.nfs.as_ref()
}

fn bound_to(volume: &Volume) -> Option<Key> {
    if let Tenure::Bound(claim) = Tenure::of(volume) { Some(claim) } else { None }
}

fn with_claim(volume: &Volume) -> String {
    let claim = bound_to(volume).map(|claim| format!(" (claim {claim})"));
    format!("{}{}", volume.name(), claim.unwrap_or_default())
}
