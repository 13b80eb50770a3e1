//! The backing claim: the in-cluster server's storage, which holds the data of every volume.

use slipway_kubernetes::{
    client::{Key, Object, Objects},
    manage::Plan,
};

use super::{
    NfsOptions,
    names::{ALLOWED_CLIENTS, Component, SERVER_ADDRESS},
    observed::ObservedProvisioner,
    options::defaults,
    share::Server,
};
use crate::{
    claim::{ClaimOptions, ClaimSettings, Claims, Context, volume_key},
    class,
    volume::{Ownership, Volume},
};

/// A volume that is reserved for a new backing claim, such as the previous backing claim's volume.
pub(super) fn reserved_volume<'a>(
    observed: &ObservedProvisioner,
    volumes: &'a Objects<Volume>,
) -> Option<&'a Volume> {
    let reserved = Ownership::Reserved(observed.names.of(Component::Server));
    volumes.iter().find(|volume| volume.ownership() == reserved && !volume.is_terminating())
}

pub(super) fn wanted(
    options: &NfsOptions,
    observed: &ObservedProvisioner,
    server: &Server,
    address: &str,
    volumes: &Objects<Volume>,
) -> (Key, ClaimOptions) {
    let mut settings = ClaimSettings {
        size: server.storage_size.clone(),
        storage_class: server.storage_class.clone(),
        ..ClaimSettings::default()
    };
    if observed.backing.as_ref().is_none_or(|claim| claim.is_terminating()) {
        let reserved = reserved_volume(observed, volumes);
        let class = reserved.and_then(|volume| volume.class_name().to_owned().try_into().ok());
        settings.volume_name = reserved.and_then(|volume| volume.name().to_owned().try_into().ok());
        settings.storage_class.get_or_insert(class.unwrap_or_else(defaults::storage_class));
        settings.size.get_or_insert(
            reserved.and_then(Volume::size).cloned().unwrap_or_else(defaults::storage_size),
        );
    }
    let mut metadata = observed
        .names
        .marked(Component::Server, &options.metadata)
        .annotated(SERVER_ADDRESS, address);
    if !server.allowed_clients.is_empty() || !observed.allowed_clients().is_empty() {
        let ranges: Vec<String> = server.allowed_clients.iter().map(ToString::to_string).collect();
        metadata = metadata.annotated(ALLOWED_CLIENTS, &ranges.join(","));
    }
    let key = observed.names.of(Component::Server);
    let context = Context {
        former_user: observed.former_user_of(Component::Server, &key),
        ..Context::default()
    };
    (key, ClaimOptions { settings, metadata, context, ..ClaimOptions::default() })
}

pub(super) fn plan(
    observed: &ObservedProvisioner,
    (key, options): &(Key, ClaimOptions),
    claims: &Claims,
    volumes: &Objects<Volume>,
    plan: &mut Plan,
) {
    let mut options = options.clone();
    // Refused even without `wait`, because the server's pod would be stuck on the claim.
    let class = options.settings.storage_class.as_deref().filter(|class| !class.is_empty());
    if let Some(class) = class.filter(|_| claims.is_to_create(key, &options))
        && observed.classes.lacks(&Key::global(class))
        && !volumes.iter().any(|volume| volume.class_name() == class)
    {
        plan.needs(format!(
            "The NFS server's backing claim cannot bind: {}. Set storage_class to a class that \
             provides ReadWriteOnce volumes; the default class exists only where LVMS is \
             installed.",
            class::missing(class, &observed.classes),
        ));
        options.context.volume_is_planned = true;
    }
    let reworded = |objection: &str| {
        let objection = objection.replace("Set size to", "Set storage_size to");
        objection.replace("set size_is_minimum", "leave it out")
            + " This is the NFS server's backing claim: storage_size and storage_class configure \
                 it, and state: absent with delete_data erases it together with every volume's \
                 data."
    };
    plan.reword(reworded, |plan| claims.plan(key, &options, plan));
}

/// Guards a plan that removes the server and keeps its data. If the backing claim is Terminating,
/// only the server's pod keeps it from being deleted.
pub(super) fn guard_against_deletion(
    observed: &ObservedProvisioner,
    volumes: &Objects<Volume>,
    plan: &mut Plan,
) {
    let key = observed.names.of(Component::Server);
    if observed.server.deployment.removal().is_none() {
        return;
    }
    let Some(claim) = observed.backing.as_deref() else { return };
    let volume = volume_key(claim).and_then(|name| volumes.get(&name));
    match volume.filter(|_| claim.is_terminating()) {
        Some(volume) if volume.erases_data() => plan.needs(format!(
            "Cannot remove the NFS server: its backing claim, {key}, is being deleted \
             (Terminating), and only the server's pod keeps the data of every volume from being \
             erased. To keep the data, first give volume {} reclaim_policy: Retain, with \
             persistent_volume. To erase it, use state: absent with delete_data.",
            volume.name(),
        )),
        Some(volume) => plan.warn(format!(
            "The backing claim {key} is being deleted, and disappears when the server is removed. \
             Its data stays in volume {}: persistent_volume with that claim and rebind: true gives \
             it to a new server.",
            volume.name(),
        )),
        None => {}
    }
}
