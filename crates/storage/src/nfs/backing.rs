//! The in-cluster server's claim, which holds the data of every volume.

use slipway_kubernetes::{
    client::{Key, Object, Objects},
    manage::Plan,
};

use super::{
    NfsOptions,
    found::Found,
    names::{ALLOWED_CLIENTS, Component, SERVER_ADDRESS},
    options::defaults,
    share::Server,
};
use crate::{
    claim::{ClaimOptions, ClaimSettings, Claims, Context, volume_key},
    class,
    volume::{Ownership, Volume},
};

/// The volume that someone has set aside for a new backing claim, such as its former one.
pub(super) fn reserved_volume<'a>(
    found: &Found,
    volumes: &'a Objects<Volume>,
) -> Option<&'a Volume> {
    let reserved = Ownership::Reserved(found.names.of(Component::Server));
    volumes.iter().find(|volume| volume.ownership() == reserved && !volume.is_terminating())
}

pub(super) fn wanted(
    options: &NfsOptions,
    found: &Found,
    server: &Server,
    address: &str,
    volumes: &Objects<Volume>,
) -> (Key, ClaimOptions) {
    let mut settings = ClaimSettings {
        size: server.storage_size.clone(),
        storage_class: server.storage_class.clone(),
        ..ClaimSettings::default()
    };
    if found.backing.as_ref().is_none_or(|claim| claim.is_terminating()) {
        let reserved = reserved_volume(found, volumes);
        let class = reserved.and_then(|volume| volume.class_name().to_owned().try_into().ok());
        settings.volume_name = reserved.and_then(|volume| volume.name().to_owned().try_into().ok());
        settings.storage_class.get_or_insert(class.unwrap_or_else(defaults::storage_class));
        settings.size.get_or_insert(
            reserved.and_then(Volume::size).cloned().unwrap_or_else(defaults::storage_size),
        );
    }
    let mut metadata =
        found.names.marked(Component::Server, &options.metadata).annotated(SERVER_ADDRESS, address);
    if !server.allowed_clients.is_empty() || !found.allowed_clients().is_empty() {
        let ranges: Vec<String> = server.allowed_clients.iter().map(ToString::to_string).collect();
        metadata = metadata.annotated(ALLOWED_CLIENTS, &ranges.join(","));
    }
    let key = found.names.of(Component::Server);
    let context =
        Context { vacated_by: found.vacating(Component::Server, &key), ..Context::default() };
    (key, ClaimOptions { settings, metadata, context, ..ClaimOptions::default() })
}

pub(super) fn plan(
    found: &Found,
    (key, options): &(Key, ClaimOptions),
    claims: &Claims,
    volumes: &Objects<Volume>,
    plan: &mut Plan,
) {
    let mut options = options.clone();
    // Refused even without `wait`, because the server's pod would be stuck on the claim.
    let class = options.settings.storage_class.as_deref().filter(|class| !class.is_empty());
    if let Some(class) = class.filter(|_| claims.is_to_create(key, &options))
        && found.classes.lacks(&Key::global(class))
        && !volumes.iter().any(|volume| volume.class_name() == class)
    {
        plan.needs(format!(
            "The NFS server's backing claim cannot bind: {}. Set storage_class to a class that \
             gives ReadWriteOnce volumes; the default exists only where LVMS is installed.",
            class::missing(class, &found.classes),
        ));
        options.context.volume_is_planned = true;
    }
    let reworded = |objection: &str| {
        let objection = objection.replace("Set size to", "Set storage_size to");
        objection.replace("set size_is_minimum", "leave it out")
            + " This is the NFS server's backing claim: storage_size and storage_class describe \
               it, and state: absent with delete_data erases it with every volume's data."
    };
    plan.reword(reworded, |plan| claims.plan(key, &options, plan));
}

/// For a plan that removes the server and keeps its data. A claim that is being deleted lasts only
/// as long as the server's pod.
pub(super) fn guard_against_deletion(found: &Found, volumes: &Objects<Volume>, plan: &mut Plan) {
    let key = found.names.of(Component::Server);
    if found.server.deployment.removal().is_none() {
        return;
    }
    let Some(claim) = found.backing.as_deref() else { return };
    let volume = volume_key(claim).and_then(|name| volumes.get(&name));
    match volume.filter(|_| claim.is_terminating()) {
        Some(volume) if volume.erases_data() => plan.needs(format!(
            "Cannot remove the NFS server: its backing claim, {key}, is being deleted (Terminating), \
             and only the server's pod keeps the data of every volume from being erased. To keep \
             the data, first give volume {} reclaim_policy: Retain, with persistent_volume. To let \
             it go, use state: absent with delete_data.",
            volume.name(),
        )),
        Some(volume) => plan.warn(format!(
            "The backing claim {key} is being deleted, and goes with the server. Its data stays in \
             volume {}: persistent_volume with that claim and rebind: true gives it to a new server.",
            volume.name(),
        )),
        None => {}
    }
}
