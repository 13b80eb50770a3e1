//! The options by which a `pvc` task asks for a transfer, and which goal they mean.

use schemars::JsonSchema;
use serde::Deserialize;
use slipway_kubernetes::{
    client::{Key, Reader},
    manage::ObjectSettings,
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, State, fields::Settings};

use super::{Migration, recovery::Recovery, relocation::Move};
use crate::{
    claim::{ClaimOptions, ClaimSettings, Claims, is_usable},
    transfer::{Goal, Target, Transfer, TransferOptions},
};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct NamedClaim {
    /// The claim's name.
    pub(crate) name: Name,
    /// The claim's namespace. Defaults to the task's `namespace`, and otherwise to that of the
    /// kubeconfig's context.
    pub(crate) namespace: Option<NamespaceName>,
}

impl NamedClaim {
    pub(crate) fn key(&self, default_namespace: &str) -> Key {
        Key::within(self.namespace.as_deref().unwrap_or(default_namespace), &self.name)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ClaimTransferOptions {
    /// Make a change that is otherwise refused by copying the data to a new volume: another class,
    /// other access modes, another `volume_name`, a smaller size, or a larger size where the
    /// volume cannot grow.
    ///
    /// The copy is verified by checksums, and the claim keeps its name. The former volume is kept,
    /// and returned as `former_volume`.
    #[serde(default)]
    migrate: bool,
    /// If `data_source` is not the one that the claim was made from, give the claim a new volume
    /// made from it. The former volume is kept, and returned as `former_volume`.
    #[serde(default)]
    restore: bool,
    /// Take back the data of a deleted claim of this name: its Released volume, or its archived
    /// directory on the share of an NFS provisioner. If there are several, `volume_name` chooses.
    ///
    /// If a new claim has the name by now, it is replaced, and its volume is kept as
    /// `former_volume`. If there is neither a claim nor anything to recover, the task fails.
    #[serde(default)]
    recover: bool,
    /// Take over the volume of this claim, which is deleted. No data is copied. Use it to rename a
    /// claim, or to move it to another namespace.
    ///
    /// Workloads that `stop_workloads` stops for this stay at zero, because their claim is gone.
    moved_from: Option<NamedClaim>,
    #[serde(flatten)]
    options: TransferOptions,
}

impl ClaimTransferOptions {
    pub(crate) fn check(&self, wanted: &ClaimOptions) -> Result<(), &'static str> {
        let origins = [self.restore, self.recover, self.moved_from.is_some()];
        if origins.into_iter().filter(|is_given| *is_given).count() > 1 {
            Err("Give only one of moved_from, recover and restore.")
        } else if self.restore
            && wanted.state == State::Present
            && wanted.settings.data_source.is_none()
        {
            Err("With restore: true, give data_source too.")
        } else {
            Ok(())
        }
    }

    /// `None` if the task asks for no transfer.
    pub(crate) fn target(&self, key: &Key) -> Option<Target> {
        self.purpose().map(|purpose| Target::claim(key, purpose))
    }

    pub(crate) fn is_given(&self) -> bool {
        self.purpose().is_some()
    }

    fn purpose(&self) -> Option<&'static str> {
        let purposes = [
            (self.moved_from.is_some(), "move to"),
            (self.recover, "recovery of"),
            (self.restore, "restore of"),
            (self.migrate, "migration of"),
        ];
        purposes.into_iter().find_map(|(is_given, purpose)| is_given.then_some(purpose))
    }

    pub(crate) fn read(
        &self,
        reader: &Reader,
        key: &Key,
        wanted: &ClaimOptions,
        claims: &Claims,
    ) -> Result<Option<Transfer>, Failure> {
        let Some(target) = self.target(key) else { return Ok(None) };
        let goal = self.goal(key, wanted, claims).filter(|_| wanted.state == State::Present);
        Transfer::read(reader, target, goal.as_deref()).map(Some)
    }

    fn goal<'a>(
        &'a self,
        key: &'a Key,
        wanted: &'a ClaimOptions,
        claims: &'a Claims,
    ) -> Option<Box<dyn Goal + 'a>> {
        let (claim, options) = (claims.existing.get(key), &self.options);
        if let Some(source) = &self.moved_from {
            let source = source.key(key.namespace.as_deref().unwrap_or_default());
            let goal = Move { key, source, wanted, options };
            if !goal.is_done(claim) {
                return Some(Box::new(goal));
            }
        }
        let goal = Recovery { key, wanted, options };
        let wants_migration =
            || self.migrate && claims.needs_new_volume(key, &self.rest(key, wanted, claims));
        let has_recovered = claim.is_some_and(|it| goal.keeps_its_volume(it)) && wants_migration();
        if self.recover && !goal.is_done(claim) && !has_recovered {
            return Some(Box::new(goal));
        }
        let claim = claim.filter(|claim| is_usable(claim))?;
        let changes = ClaimSettings::of(claim).changes(&wanted.settings);
        let is_restore = self.restore && changes.data_source.is_some();
        (is_restore || wants_migration())
            .then(|| Box::new(Migration { claim, wanted, is_restore, options }) as _)
    }

    /// What is left for the claim's ordinary plan, once no transfer is needed.
    pub(crate) fn rest(&self, key: &Key, wanted: &ClaimOptions, claims: &Claims) -> ClaimOptions {
        let (mut rest, goal) = (wanted.clone(), Recovery { key, wanted, options: &self.options });
        if self.recover && claims.existing.get(key).is_some_and(|it| goal.names_archive_of(it)) {
            rest.settings.volume_name = None;
        }
        rest
    }

    /// A claim does not show whether it has changed since it was restored, so say what to do then.
    pub(crate) fn origin_note(&self, key: &Key, claims: &Claims) -> Option<String> {
        (self.restore && claims.existing.get(key).is_some()).then(|| {
            format!(
                "The claim {key} is made from this data_source, which restore does only once. To \
                 go back to it again, create another claim from it, and use pvc_copy with overwrite."
            )
        })
    }
}
