//! `verify`: has the provisioner make a volume, and remove it again.
//!
//! The claim goes through a scratch class. The real one might wait for a pod, keep the volume, or
//! leave an archived directory on the share.

use std::time::Duration;

use slipway_module::{Changes, Failure, Patience, Resource, Trial, Verdict};

use super::{
    Installation,
    dependents::DISPOSAL_GRACE,
    layout::{Layout, OnDelete},
    names::{Component, Names},
    target::token_claim,
};
use crate::{
    claim::{Claim, ClaimOptions, Claims},
    class::{self, Class, ClassOptions, ClassSettings},
    client::{Cluster, Filter, Key, Object, Objects, Reader, Write},
    manage::{Leftovers, Managed, Metadata, Plan},
    volume::{Volume, VolumeSettings},
};

pub(crate) fn run(
    installation: &Installation,
    timeout: Duration,
    trial: &mut Trial<'_, Cluster>,
) -> Result<(), Failure> {
    let names = &installation.found.names;
    let clear = |trial: &mut Trial<'_, Cluster>| {
        if let Err(failure) = trial.converge(&Clearing { names, by_force: false }) {
            trial.warn(failure.to_string());
        }
        trial.converge(&Clearing { names, by_force: true })
    };
    // An interrupted run's claim, being bound already, would prove nothing.
    clear(trial)?;
    let bound = trial.converge(&Binding::new(installation, timeout));
    let cleared = clear(trial);
    let name = &names.provisioner;
    bound.map_err(|failure| {
        Failure::new(format!("The provisioner {name} failed verify. {failure}"))
    })?;
    cleared
}

/// The scratch objects that exist.
pub(super) struct Scratch {
    key: Key,
    claims: Objects<Claim>,
    classes: Objects<Class>,
    volumes: Objects<Volume>,
}

impl Scratch {
    pub(super) fn read(reader: &Reader, names: &Names) -> Result<Self, Failure> {
        let key = names.of(Component::Trial);
        Ok(Self {
            claims: reader.get_all([&key])?,
            classes: reader.list(Filter::default())?,
            volumes: reader.list(Filter::default())?,
            key,
        })
    }

    pub(super) fn leftovers(&self) -> Leftovers<'_> {
        let name = &*self.key.name;
        let of_class =
            |volume: &&Volume| VolumeSettings::of(volume).storage_class.as_deref() == Some(name);
        Leftovers {
            claims: self.claims.get(&self.key).into_iter().collect(),
            volumes: self.volumes.iter().filter(of_class).collect(),
            classes: self.classes.get(&Key::global(name)).into_iter().collect(),
        }
    }
}

struct Binding {
    claim: (Key, ClaimOptions),
    class: (Key, ClassOptions),
    timeout: Duration,
}

impl Binding {
    fn new(Installation { found, target, .. }: &Installation, timeout: Duration) -> Self {
        let key = found.names.of(Component::Trial);
        let metadata = found.names.marked(Component::Trial, &Metadata::default());
        let settings = ClassSettings {
            provisioner: target.class.1.settings.provisioner.clone(),
            parameters: Some(
                Layout { on_delete: OnDelete::Delete, ..Layout::default() }.parameters(),
            ),
            mount_options: Some(target.mount_options.clone()),
            ..ClassSettings::default()
        };
        let class =
            ClassOptions { settings, metadata: metadata.clone(), ..ClassOptions::default() };
        let claim =
            ClaimOptions { settings: token_claim(&key.name), metadata, ..ClaimOptions::default() };
        Self { class: (Key::global(&key.name), class), claim: (key, claim), timeout }
    }
}

impl Resource for Binding {
    type Api = Cluster;
    type Output = ();
    type Observed = (Objects<Class>, Claims);
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Self::Observed, Failure> {
        let (key, options) = &self.claim;
        Ok((
            reader.list(Filter::default())?,
            Claims::read(reader, [(key, options)].into_iter(), true)?,
        ))
    }

    fn plan(&self, (classes, claims): &Self::Observed) -> Plan {
        let mut plan = Plan::default();
        class::plan(&self.class.0, &self.class.1, classes, &mut plan);
        plan.next_stage();
        claims.plan(&self.claim.0, &self.claim.1, &mut plan);
        plan
    }

    fn assess(&self, (_, claims): &Self::Observed) -> Vec<Verdict> {
        vec![claims.assess(&self.claim.0)]
    }

    fn report(&self, _: &Self::Observed, _: &Changes) {}

    fn patience(&self) -> Patience {
        Patience { until_usable: true, timeout: self.timeout }
    }
}

struct Clearing<'a> {
    names: &'a Names,
    /// Otherwise the volume is left to the provisioner, which needs the class to remove it.
    by_force: bool,
}

impl Clearing<'_> {
    fn to_delete<'a>(&self, scratch: &'a Scratch) -> Leftovers<'a> {
        let all = scratch.leftovers();
        if self.by_force { all } else { Leftovers { claims: all.claims, ..Leftovers::default() } }
    }
}

impl Resource for Clearing<'_> {
    type Api = Cluster;
    type Output = ();
    type Observed = Scratch;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Scratch, Failure> {
        Scratch::read(reader, self.names)
    }

    fn plan(&self, scratch: &Scratch) -> Plan {
        let mut plan = Plan::default();
        self.to_delete(scratch).plan(&mut plan);
        plan
    }

    fn assess(&self, scratch: &Scratch) -> Vec<Verdict> {
        let undisposed = scratch.leftovers().volumes.into_iter().filter(|_| !self.by_force);
        let undisposed = undisposed.map(|volume| Verdict::Failed {
            why: format!(
                "The provisioner has not removed its scratch {}, so an empty directory may be left \
                 on the share. See the provisioner's log.",
                volume.subject(),
            ),
            grace: DISPOSAL_GRACE,
        });
        self.to_delete(scratch).gone().chain(undisposed).collect()
    }

    fn report(&self, _: &Scratch, _: &Changes) {}

    fn patience(&self) -> Patience {
        Patience { until_usable: true, timeout: 2 * DISPOSAL_GRACE }
    }
}
