//! What `state: present` refuses: what cannot work, and what existing volumes would not survive.

use k8s_openapi::api::core::v1::NFSVolumeSource;
use slipway_module::{fields::Settings, text};

use super::{
    Mode, NfsOptions,
    dependents::{Dependents, export},
    found::Found,
    layout::OnDelete,
    names::{COMPONENT, Component, INSTANCE},
    target::Target,
    workload::Workload,
};
use crate::{
    class::Class,
    client::{Key, Object, Replacement},
    manage::{Managed, Part, Plan},
    values::Name,
    volume::{Volume, VolumeSettings},
};

/// From what was found to the target.
pub(super) struct Change<'a> {
    pub(super) found: &'a Found,
    pub(super) target: &'a Target,
    pub(super) dependents: &'a Dependents,
    /// The address by which volumes know the in-cluster server.
    pub(super) former_address: Option<&'a str>,
    pub(super) lacks_backing: bool,
}

/// If so, the cluster's volumes need not be read.
pub(super) fn endangers_nothing(found: &Found, target: &Target) -> bool {
    relocation(found, target).is_none() && !may_stop_retaining(target)
}

impl Change<'_> {
    pub(super) fn guard(&self, options: &NfsOptions, plan: &mut Plan) {
        self.found.refuse_namesakes(plan);
        self.target.layout.check(plan);
        self.refuse_the_unworkable(options, plan);
        if options.mode() == Mode::InCluster && !options.external_path.trim().is_empty() {
            plan.warn("external_path is ignored, because external_server is empty.".to_owned());
        }
        if !options.force {
            self.guard_the_share(plan);
            self.guard_nested_directories(plan);
        }
    }

    /// What the class's own planner would say under the API's names, or not at all.
    pub(super) fn class_refusal(&self, options: &NfsOptions) -> Option<String> {
        let Self { found, target, .. } = self;
        let key = &target.class.0;
        let class = found.classes.get(key)?;
        if class.label(INSTANCE).is_some_and(|owner| owner != found.names.stem) {
            return Some(format!(
                "The storage class {key} belongs to provisioner {}. Give this one another \
                 storage_class_name, or remove that one first.",
                class.provisioner,
            ));
        }
        let changes = target.former_layout.as_ref()?.changes_to(&target.layout)?;
        (!options.replace).then(|| {
            format!(
                "Cannot change storage class {key}, {changes}: that is fixed when a class is \
                 created. Set replace: true to create it anew; on_delete then applies to existing \
                 volumes too."
            )
        })
    }

    fn refuse_the_unworkable(&self, options: &NfsOptions, plan: &mut Plan) {
        let Self { found, target, .. } = self;
        let name = &found.names.provisioner;
        if options.replicas > 1 && Name::check(&found.names.election().name).is_err() {
            plan.refuse(format!(
                "Cannot run {} replicas of provisioner {name}: they elect a leader through an object \
                 of that name, which cannot have capitals or '_'. Use one replica, or another name.",
                options.replicas,
            ));
        }
        let backing_class = options.storage_class.trim();
        let is_own = backing_class == target.class.0.name
            || found.own_classes().any(|class| class.key() == Key::global(backing_class));
        match options.mode() {
            Mode::InCluster if is_own => plan.refuse(format!(
                "The NFS server cannot keep its data in storage class {backing_class}, which it \
                 serves. Set storage_class to a class that gives ReadWriteOnce volumes."
            )),
            Mode::External if self.own_address() == Some(&target.share.server) => {
                plan.refuse(format!(
                    "The external_server {} is provisioner {name}'s own in-cluster server, which \
                     that option would remove. Leave it out.",
                    target.share.server,
                ));
            }
            _ => {}
        }
    }

    fn own_address(&self) -> Option<&str> {
        self.found.server_address().filter(|_| self.found.service.is_ours())
    }

    fn guard_the_share(&self, plan: &mut Plan) {
        let Self { found, target, dependents, .. } = self;
        if let Some((former, now)) = self.former_address.zip(found.server_address())
            && former != now
            && dependents.any_mounts_from(former)
        {
            return plan.refuse(format!(
                "The {} has the address {now}, and volumes mount {former}. Delete it and run again, \
                 which brings that address back.",
                found.service.subject(),
            ));
        }
        if let Some(address) = self.own_address().filter(|_| self.lacks_backing) {
            let claim = found.names.of(Component::Server);
            let action = format!("start the NFS server empty, now that claim {claim} is gone");
            let is_elsewhere = |volume: &Volume| !is_export(volume, |nfs| nfs.server == address);
            dependents.guard(&action, is_elsewhere, plan);
        }

        let Some(action) = relocation(found, target) else { return };
        let is_held = |nfs: &NFSVolumeSource| target.share.holds(nfs, target.layout.may_nest());
        dependents.guard(&action, |volume| is_export(volume, is_held), plan);

        // Most likely a second provisioner that was not given a name of its own.
        let is_other = |class: &&Class| {
            ![&target.class.0, &Replacement::backup_key(&target.class.0)].contains(&&class.key())
                && class.label(COMPONENT) != Some(Component::Trial.label())
        };
        let others: Vec<&str> = found.own_classes().filter(is_other).map(Object::name).collect();
        if !others.is_empty()
            && found.classes.lacks(&target.class.0)
            && found.deployed().server.is_some()
        {
            plan.refuse(format!(
                "Cannot {action}: it serves storage class {}. Give a second provisioner its own \
                 name, or set force.",
                text::all_of(others),
            ));
        }
    }

    /// On deletion the provisioner looks for a directory only at the top of the share.
    fn guard_nested_directories(&self, plan: &mut Plan) {
        let Self { target, dependents, .. } = self;
        if !may_stop_retaining(target) {
            return;
        }
        let class = &target.class.0;
        let is_nested = |nfs: &NFSVolumeSource| {
            target.share.holds(nfs, true) && !target.share.holds(nfs, false)
        };
        let survives = |volume: &Volume| {
            VolumeSettings::of(volume).storage_class.as_deref() != Some(&class.name)
                || !is_export(volume, is_nested)
        };
        let action = format!(
            "give storage class {class} any on_delete but retain, as the provisioner cannot delete \
             a nested directory"
        );
        dependents.guard(&action, survives, plan);
    }
}

fn is_export(volume: &Volume, test: impl FnOnce(&NFSVolumeSource) -> bool) -> bool {
    export(volume).is_some_and(test)
}

/// A class that is missing may have had `retain`.
fn may_stop_retaining(target: &Target) -> bool {
    target.layout.on_delete != OnDelete::Retain
        && target.former_layout.as_ref().is_none_or(|former| former.on_delete == OnDelete::Retain)
}

/// How the task moves the share, to follow "Cannot".
fn relocation(found: &Found, target: &Target) -> Option<String> {
    let mut wanted = Workload::default();
    (wanted.server, wanted.path) =
        (Some(target.share.server.clone()), Some(target.share.path.to_string()));
    let mut changes: Vec<String> =
        found.deployed().differences(&wanted).iter().map(ToString::to_string).collect();

    let exported =
        found.server.deployment.field("/spec/template/spec/containers/0/args/0").as_str();
    if let Some((former, path)) = exported.zip(target.export_path.as_deref())
        && former != path
    {
        changes.push(format!("export_path from {former} to {path}"));
    }
    if target.backing.is_none() && found.service.is_ours() {
        changes.push("mode from in_cluster to external".to_owned());
    }
    let name = &found.names.provisioner;
    (!changes.is_empty()).then(|| format!("change provisioner {name}, {}", text::all_of(changes)))
}
