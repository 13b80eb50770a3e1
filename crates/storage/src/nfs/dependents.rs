//! What a change to the provisioner or its server would strand.

use std::{rc::Rc, time::Duration};

use slipway_kubernetes::{
    client::{Filter, IfPermitted, Key, Object, Objects, Reader},
    manage::Plan,
};
use slipway_module::{Failure, Verdict, text};

use super::{
    clients::{self, Hosts},
    found::Found,
    names::{Component, INSTANCE},
};
use crate::{
    claim::Claim,
    volume::{Ownership, Volume},
};

/// Time for the provisioner to dispose of a volume whose claim has just been deleted.
pub(super) const DISPOSAL_GRACE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Dependents {
    /// All of the cluster's, if they were needed.
    pub(super) all_volumes: Objects<Volume>,
    /// Those that the provisioner made, and those that someone pointed at its server.
    volumes: Vec<Rc<Volume>>,
    claims: Objects<Claim>,
    pub(super) hosts: Hosts,
    /// What else names the server, if that matters and is known.
    clients: Option<Vec<String>>,
}

impl Dependents {
    /// Reads the whole cluster's pods and controllers only if the task `disturbs_server`.
    pub(super) fn read(
        reader: &Reader,
        found: &Found,
        disturbs_server: bool,
    ) -> Result<Self, Failure> {
        let (all_volumes, hosts): (Objects<Volume>, _) = reader
            .together(|| Ok((reader.list(Filter::default())?, Hosts::read(reader, found)?)))?;
        let scratch_class = found.names.of(Component::Verification).name;
        let depends = |volume: &&Rc<Volume>| {
            (volume.provisioner() == Some(&found.names.provisioner) || hosts.serve(volume))
                && volume.label(INSTANCE) != Some(&found.names.stem)
                && volume.class_name() != scratch_class
        };
        let volumes: Vec<_> = all_volumes.shared().filter(depends).cloned().collect();
        let keys: Vec<Key> = volumes.iter().filter_map(|volume| bound_to(volume)).collect();
        let (claims, clients) = reader.together(|| {
            let matter = disturbs_server && !hosts.is_empty();
            let clients =
                if matter { clients::read(reader, found, &hosts)? } else { Some(Vec::new()) };
            Ok((reader.get_all(&keys).if_permitted()?, clients))
        })?;
        Ok(Self { all_volumes, volumes, claims, hosts, clients })
    }

    pub(super) fn any_mounts_from(&self, server: &str) -> bool {
        self.all_volumes.iter().flat_map(Volume::source_settings).any(|it| it == server)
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
            plan.needs(format!(
                "{}. Copy the data elsewhere and then delete them, or set force.",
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

    /// Refuses `action`, which disturbs the server, if something other than a volume names it.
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
                 controllers, so it is not known whether any mounts the server. Grant the role \
                 slipway-nfs-provisioner of docs/rbac.yml, or set force."
            )),
        }
    }

    fn is_leaving(&self, volume: &Volume) -> bool {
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
