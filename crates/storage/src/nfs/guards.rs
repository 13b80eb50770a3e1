//! Safety checks for `state: present`: it refuses configurations that cannot work, and changes that
//! would break existing volumes.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::NFSVolumeSource;
use slipway_kubernetes::{
    client::{Key, Object},
    manage::{ObjectSettings, Plan},
    values::Name,
};
use slipway_module::{fields::Settings, text};

use super::{
    Mode, NfsOptions, backing,
    dependents::Dependents,
    names::{Component, INSTANCE},
    observed::ObservedProvisioner,
    takeover,
    target::Target,
    workload::Workload,
};
use crate::{
    class::{ClassReclaimPolicy, ClassSettings, OnDelete},
    volume::Volume,
};

/// The change from the observed state to the target.
pub(super) struct Change<'a> {
    pub(super) observed: &'a ObservedProvisioner,
    pub(super) target: &'a Target,
    pub(super) dependents: &'a Dependents,
    /// The in-cluster server's address as recorded in existing volumes.
    pub(super) former_address: Option<&'a str>,
}

/// Whether the change cannot affect existing volumes, in which case they do not have to be listed.
pub(super) fn is_safe_for_volumes(observed: &ObservedProvisioner, target: &Target) -> bool {
    let has_its_claim = observed.backing.as_ref().is_some_and(|claim| !claim.is_terminating());
    relocation(observed, target).is_none()
        && target.former_layout.is_some()
        && !may_stop_retaining(target)
        && (has_its_claim || target.backing.is_none())
}

/// Whether clients of the in-cluster server would lose the server, its path or its data.
pub(super) fn disturbs_server(observed: &ObservedProvisioner, target: &Target) -> bool {
    let has_run = observed.server.deployment.is_ours() || observed.provisioner.deployment.is_ours();
    match target.export_path.as_deref() {
        None => observed.service.is_ours(),
        Some(path) => {
            observed.export_path().is_some_and(|it| it != path)
                || has_run && observed.backing.is_none()
        }
    }
}

impl Change<'_> {
    pub(super) fn guard(&self, options: &NfsOptions, plan: &mut Plan) {
        self.observed.refuse_name_conflicts(plan);
        self.target.layout.check(self.target.former_layout.as_ref(), plan);
        self.refuse_ineffective_on_delete(options, plan);
        self.refuse_invalid_setup(options, plan);
        if options.mode() == Mode::InCluster && !options.external_path.trim().is_empty() {
            plan.warn("external_path is ignored, because external_server is empty.".to_owned());
        }
        if options.mode() == Mode::External {
            backing::guard_against_deletion(self.observed, &self.dependents.all_volumes, plan);
        }
        if !options.force {
            self.guard_the_share(plan);
            self.guard_retained_directories(plan);
        }
    }

    /// Refusals that the class planner would not detect, or would report with the API's field names
    /// instead of this module's options.
    pub(super) fn class_refusal(&self, options: &NfsOptions) -> Option<String> {
        let Self { observed, target, .. } = self;
        let key = &target.class.0;
        let class = observed.classes.get(key);
        if let Some(class) =
            class.filter(|it| it.label(INSTANCE).is_some_and(|owner| owner != observed.names.stem))
        {
            return Some(format!(
                "The storage class {key} belongs to provisioner {}. Give this provisioner another \
                 storage_class_name, or remove the other one first.",
                class.provisioner,
            ));
        }
        if let Some(refusal) = takeover::refusal(observed, key, &self.dependents.all_volumes)
            .filter(|_| !options.force)
        {
            return Some(refusal);
        }
        let changes = class.and(target.former_layout.as_ref())?.changes_to(&target.layout)?;
        (!options.replace).then(|| {
            format!(
                "Cannot change storage class {key}, {changes}: that is fixed when a class is \
                 created. Set replace: true to recreate it; on_delete then applies to existing \
                 volumes too."
            )
        })
    }

    /// With `reclaim_policy: Retain` the provisioner never deletes a volume, so `on_delete` has no
    /// effect.
    fn refuse_ineffective_on_delete(&self, options: &NfsOptions, plan: &mut Plan) {
        let Self { observed, target, .. } = self;
        let (key, wanted) = &target.class;
        let current =
            observed.classes.get(key).and_then(|class| ClassSettings::of(class).reclaim_policy);
        let policy = wanted.settings.reclaim_policy.or(current);
        if policy != Some(ClassReclaimPolicy::Retain)
            || options.on_delete.is_none_or(|it| it == OnDelete::Retain)
        {
            return;
        }
        let why = format!(
            "In storage class {key}, on_delete has no effect with reclaim_policy: Retain, which \
             keeps every volume and its directory. Omit on_delete, or use reclaim_policy: Delete."
        );
        let is_so_already =
            current == policy && target.former_layout.as_ref() == Some(&target.layout);
        if is_so_already { plan.warn(why) } else { plan.refuse(why) }
    }

    fn refuse_invalid_setup(&self, options: &NfsOptions, plan: &mut Plan) {
        let Self { observed, target, .. } = self;
        let name = &observed.names.provisioner;
        if let Some(replicas @ 2..) = options.replicas
            && Name::check(&observed.names.election().name).is_err()
        {
            plan.refuse(format!(
                "Cannot run {replicas} replicas of provisioner {name}: they elect a leader through \
                 an object of that name, which cannot contain capital letters or '_'. Use one \
                 replica, or another name."
            ));
        }
        let backing_class = options.storage_class.as_deref().unwrap_or_default().trim();
        let is_own = backing_class == target.class.0.name
            || observed.own_classes().any(|class| class.key() == Key::global(backing_class));
        match options.mode() {
            Mode::InCluster if is_own => plan.refuse(format!(
                "The NFS server cannot keep its data in storage class {backing_class}, which it \
                 serves. Set storage_class to a class that provides ReadWriteOnce volumes."
            )),
            Mode::External
                if self.own_address().is_some()
                    && self.dependents.hosts.appear_in(&target.share.server) =>
            {
                plan.refuse(format!(
                    "The external_server {} is provisioner {name}'s own in-cluster server, which \
                     setting that option would remove. Omit external_server.",
                    target.share.server,
                ));
            }
            _ => {}
        }
    }

    fn own_address(&self) -> Option<&str> {
        self.observed.server_address().filter(|_| self.observed.service.is_ours())
    }

    fn guard_the_share(&self, plan: &mut Plan) {
        let Self { observed, target, dependents, .. } = self;
        if let Some((former, now)) = self.former_address.zip(observed.server_address())
            && former != now
            && dependents.any_mounts_from(former)
        {
            return plan.refuse(format!(
                "The {} has the address {now}, and volumes mount {former}. Delete it and run \
                 again, to restore the old address.",
                observed.service.subject(),
            ));
        }
        let disturbs_server = disturbs_server(observed, target);
        let starts_empty = target.backing.is_some()
            && observed.backing.is_none()
            && backing::reserved_volume(observed, &dependents.all_volumes).is_none();
        if starts_empty {
            let claim = observed.names.of(Component::Server);
            let action = format!("start the NFS server empty, because claim {claim} is gone");
            let advice = |objection: &str| {
                format!(
                    "{objection} If its volume was kept, persistent_volume with that claim and rebind: \
                 true gives the data back to the server."
                )
            };
            plan.reword(advice, |plan| {
                dependents.guard(&action, |volume| !dependents.hosts.serve(volume), plan);
                dependents.guard_clients(&action, plan);
            });
        }

        let Some(action) = relocation(observed, target) else { return };
        let is_held = |nfs: &NFSVolumeSource| target.share.holds(nfs, target.layout.may_nest());
        let is_unaffected = |volume: &Volume| {
            !disturbs_server && volume.provisioner() != Some(&observed.names.provisioner)
        };
        dependents.guard(
            &action,
            |volume| is_export(volume, is_held) || is_unaffected(volume),
            plan,
        );
        if disturbs_server && (observed.backing.is_some() || target.backing.is_none()) {
            dependents.guard_clients(&action, plan);
        }

        // This is most likely meant to be a second provisioner, but the task gave it the same name.
        let others = observed.own_classes_except(&target.class.0);
        if !others.is_empty()
            && observed.classes.lacks(&target.class.0)
            && observed.deployed(Component::Provisioner).server.is_some()
        {
            plan.refuse(format!(
                "Cannot {action}: it serves storage class {}. Give a second provisioner its own \
                 name, or set force.",
                text::all_of(others),
            ));
        }
    }

    /// On deletion, the provisioner looks for a directory only at the top of the share, and does
    /// not check whether another volume uses it.
    fn guard_retained_directories(&self, plan: &mut Plan) {
        let Self { target, dependents, .. } = self;
        if !may_stop_retaining(target) {
            return;
        }
        let class = &target.class.0;
        let is_nested = |nfs: &NFSVolumeSource| {
            target.share.holds(nfs, true) && !target.share.holds(nfs, false)
        };
        let mut users = HashMap::<_, usize>::new();
        for nfs in dependents.all_volumes.iter().filter_map(|volume| volume.spec.nfs.as_ref()) {
            *users.entry((&nfs.server, &nfs.path)).or_default() += 1;
        }
        let is_shared = |nfs: &NFSVolumeSource| users.get(&(&nfs.server, &nfs.path)) > Some(&1);
        let survives = |volume: &Volume| {
            volume.class_name() != class.name
                || !is_export(volume, |nfs| is_nested(nfs) || is_shared(nfs))
        };
        let action = format!(
            "give storage class {class} an on_delete other than retain, because the provisioner \
             cannot safely delete a directory that is nested or shared"
        );
        dependents.guard(&action, survives, plan);
    }
}

fn is_export(volume: &Volume, test: impl FnOnce(&NFSVolumeSource) -> bool) -> bool {
    volume.spec.nfs.as_deref().is_some_and(test)
}

/// If the class is missing, it may have had `on_delete: retain`.
fn may_stop_retaining(target: &Target) -> bool {
    target.layout.on_delete != OnDelete::Retain
        && target.former_layout.as_ref().is_none_or(|former| former.on_delete == OnDelete::Retain)
}

/// Describes how the task moves the share, as a phrase that follows "Cannot". `None` if the share
/// stays the same.
fn relocation(observed: &ObservedProvisioner, target: &Target) -> Option<String> {
    let mut wanted = Workload::default();
    (wanted.server, wanted.path) =
        (Some(target.share.server.clone()), Some(target.share.path.to_string()));
    let mut changes: Vec<String> = observed
        .deployed(Component::Provisioner)
        .differences(&wanted)
        .iter()
        .map(ToString::to_string)
        .collect();

    if let Some((former, path)) = observed.export_path().zip(target.export_path.as_deref())
        && former != path
    {
        changes.push(format!("export_path from {former} to {path}"));
    }
    if target.backing.is_none() && observed.service.is_ours() {
        changes.push("mode from in_cluster to external".to_owned());
    }
    let name = &observed.names.provisioner;
    (!changes.is_empty()).then(|| format!("change provisioner {name}, {}", text::all_of(changes)))
}
