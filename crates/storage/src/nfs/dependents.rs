//! The volumes and clients that a change to the provisioner or its server would break.

use std::{rc::Rc, time::Duration};

use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::Plan,
};
use slipway_module::{Failure, Verdict, text};

use super::{
    clients::{self, Hosts},
    names::{Component, INSTANCE},
    observed::ObservedProvisioner,
};
use crate::{
    claim::Claim,
    volume::{Ownership, Volume},
};

/// How long the provisioner gets to delete a volume whose claim has just been deleted.
pub(super) const DISPOSAL_GRACE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Dependents {
    /// All volumes in the cluster, if they had to be read.
    pub(super) all_volumes: Objects<Volume>,
    /// The volumes that the provisioner created, and any others that mount its server.
    volumes: Vec<Rc<Volume>>,
    claims: Objects<Claim>,
    pub(super) hosts: Hosts,
    /// Other objects that refer to the server. Empty if the task does not affect the server, and
    /// `None` if they could not be listed.
    clients: Option<Vec<String>>,
}

impl Dependents {
    /// Lists the whole cluster's pods and controllers only if `disturbs_server` is true.
    pub(super) fn read(
        reader: &Reader,
        observed: &ObservedProvisioner,
        disturbs_server: bool,
    ) -> Result<Self, Failure> {
        let (all_volumes, hosts): (Objects<Volume>, _) = reader
            .together(|| Ok((reader.list(Filter::default())?, Hosts::read(reader, observed)?)))?;
        let scratch_class = observed.names.of(Component::Verification).name;
        let depends = |volume: &&Rc<Volume>| {
            (volume.provisioner() == Some(&observed.names.provisioner) || hosts.serve(volume))
                && volume.label(INSTANCE) != Some(&observed.names.stem)
                && volume.class_name() != scratch_class
        };
        let volumes: Vec<_> = all_volumes.shared().filter(depends).cloned().collect();
        let keys: Vec<Key> = volumes.iter().filter_map(|volume| bound_to(volume)).collect();
        let (claims, clients) = reader.together(|| {
            let matter = disturbs_server && !hosts.is_empty();
            let clients =
                if matter { clients::read(reader, observed, &hosts)? } else { Some(Vec::new()) };
            Ok((reader.get_all(&keys).if_permitted()?, clients))
        })?;
        Ok(Self { all_volumes, volumes, claims, hosts, clients })
    }

    pub(super) fn any_mounts_from(&self, server: &str) -> bool {
        self.all_volumes.iter().flat_map(Volume::source_settings).any(|it| it == server)
    }

    /// Refuses `action` if it would break a volume. If the provisioner is about to delete the
    /// volume, waits for that instead.
    pub(super) fn guard(&self, action: &str, survives: impl Fn(&Volume) -> bool, plan: &mut Plan) {
        let stranded = self.volumes.iter().filter(|volume| !survives(volume));
        let (leaving, staying): (Vec<_>, Vec<_>) =
            stranded.partition(|volume| self.awaits_deletion(volume));
        let refusal = |volumes: &[&Rc<Volume>], what: &str| {
            let named = text::named("volume", volumes.iter().map(|volume| with_claim(volume)));
            format!("Cannot {action}: {what} {named}")
        };
        if !staying.is_empty() {
            plan.needs(format!(
                "{}. Move their claims to another class with pvc's migrate: true, and then delete the volumes. Or set force.",
                refusal(&staying, "that would strand"),
            ));
        } else if !leaving.is_empty() {
            let why = format!(
                "{}. See the provisioner's log, or set force.",
                refusal(&leaving, "the provisioner has not yet deleted"),
            );
            plan.hold_for([Verdict::Failed { why, grace: DISPOSAL_GRACE }]);
        }
    }

    /// Refuses `action`, which disrupts the server, if a pod, controller or class refers to the
    /// server.
    pub(super) fn guard_clients(&self, action: &str, plan: &mut Plan) {
        match self.clients.as_deref() {
            Some([]) => {}
            Some(clients) => plan.needs(format!(
                "Cannot {action}: its server is used by {}. Point them elsewhere or delete them, or \
                 set force.",
                text::all_of(clients),
            )),
            None => plan.refuse(format!(
                "Cannot {action}: this account may not list the cluster's pods and their \
                 controllers, so it is not known whether any of them mounts the server. Grant the \
                 role slipway-nfs-provisioner of docs/rbac.yml, or set force."
            )),
        }
    }

    fn awaits_deletion(&self, volume: &Volume) -> bool {
        let is_released = match volume.ownership() {
            Ownership::Bound(claim) => self.claims.lacks(&claim),
            ownership => matches!(ownership, Ownership::Released(_)),
        };
        is_released && volume.erases_data()
    }
}

fn bound_to(volume: &Volume) -> Option<Key> {
    if let Ownership::Bound(claim) = volume.ownership() { Some(claim) } else { None }
}

fn with_claim(volume: &Volume) -> String {
    let claim = bound_to(volume).map(|claim| format!(" (claim {claim})"));
    format!("{}{}", volume.name(), claim.unwrap_or_default())
}
