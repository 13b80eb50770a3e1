//! `verify`: has the provisioner make a volume, and remove it again.
//!
//! The claim goes through a scratch class. The real one might wait for a pod, keep the volume, or
//! leave an archived directory on the share. The scratch class is also a lock: runs take turns.

use std::{
    cell::OnceCell,
    process,
    time::{Duration, SystemTime},
};

use slipway_module::{Changes, Failure, Patience, Resource, Trial, Verdict};

use super::{
    Installation,
    dependents::DISPOSAL_GRACE,
    leftovers::Leftovers,
    names::{Component, Names},
    target::token_claim,
};
use crate::{
    claim::{Claim, ClaimOptions, Claims, Context},
    class::{self, Class, ClassOptions, ClassSettings, Layout, OnDelete},
    client::{Cluster, Filter, Key, Object, Objects, Reader, Write},
    manage::{Metadata, Plan},
    volume::Volume,
};

/// On the scratch class: the run whose turn it is.
const HOLDER: &str = "slipway.infra/verified-by";
/// A turn that lasts this long is taken to be that of a run that has died.
const LONGEST_TURN: Duration = Duration::from_secs(10);

pub(crate) fn run(
    installation: &Installation,
    timeout: Duration,
    trial: &mut Trial<'_, Cluster>,
) -> Result<(), Failure> {
    let names = &installation.found.names;
    let clear = |trial: &mut Trial<'_, Cluster>, holder: &str| {
        if let Err(failure) = trial.converge(&Clearing { names, holder, by_force: false }) {
            trial.warn(failure.to_string());
        }
        trial.converge(&Clearing { names, holder, by_force: true })
    };
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let own = format!("{:x}{:x}", since_1970.as_nanos(), process::id());
    let binding = Binding::new(installation, &own, timeout);
    loop {
        let turn = Turn { class: &binding.class, own: &own, first_holder: OnceCell::new() };
        match (trial.converge(&turn), turn.first_holder.get()) {
            (Ok(()), Some(holder)) if *holder == own => break,
            (Ok(()), _) => {}
            // An interrupted run's claim, being bound already, would prove nothing.
            (Err(_), Some(holder)) => clear(trial, holder)?,
            (Err(failure), None) => return Err(failure),
        }
    }
    let bound = trial.converge(&binding);
    let cleared = clear(trial, &own);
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
        let of_class = |volume: &&Volume| volume.class_name() == name;
        Leftovers {
            claims: self.claims.get(&self.key).into_iter().collect(),
            volumes: self.volumes.iter().filter(of_class).collect(),
            classes: self.classes.get(&Key::global(name)).into_iter().collect(),
        }
    }
}

fn holder_of(class: &Class) -> &str {
    class.annotation(HOLDER).unwrap_or_default()
}

/// Makes the scratch class, or waits for the end of the turn of the run that has made it.
struct Turn<'a> {
    class: &'a (Key, ClassOptions),
    own: &'a str,
    first_holder: OnceCell<String>,
}

impl Resource for Turn<'_> {
    type Api = Cluster;
    type Output = ();
    type Observed = Objects<Class>;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Objects<Class>, Failure> {
        let classes: Objects<Class> = reader.list(Filter::default())?;
        if let Some(class) = classes.get(&self.class.0) {
            self.first_holder.get_or_init(|| holder_of(class).to_owned());
        }
        Ok(classes)
    }

    fn plan(&self, classes: &Objects<Class>) -> Plan {
        let (mut plan, (key, options)) = (Plan::default(), self.class);
        if self.first_holder.get().is_none() {
            class::plan(key, options, classes, &mut plan);
        }
        plan
    }

    fn assess(&self, classes: &Objects<Class>) -> Vec<Verdict> {
        let rival = classes.get(&self.class.0).map(holder_of).filter(|holder| {
            *holder != self.own && self.first_holder.get().is_some_and(|first| first == holder)
        });
        let pending = |_| Verdict::Pending("Another run is verifying the provisioner.".to_owned());
        rival.map(pending).into_iter().collect()
    }

    fn report(&self, _: &Objects<Class>, _: &Changes) {}

    fn patience(&self) -> Patience {
        Patience { until_usable: true, timeout: LONGEST_TURN }
    }
}

struct Binding {
    claim: (Key, ClaimOptions),
    class: (Key, ClassOptions),
    timeout: Duration,
}

impl Binding {
    fn new(
        Installation { found, target, .. }: &Installation,
        holder: &str,
        timeout: Duration,
    ) -> Self {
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
        let class = ClassOptions {
            settings,
            metadata: metadata.clone().annotated(HOLDER, holder),
            ..ClassOptions::default()
        };
        let context = Context { volume_is_planned: true, ..Context::default() };
        let claim = ClaimOptions {
            settings: token_claim(&key.name),
            metadata,
            context,
            ..ClaimOptions::default()
        };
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
    /// The run whose objects these are. Those of the next are left alone.
    holder: &'a str,
    /// Otherwise the volume is left to the provisioner, which needs the class to remove it.
    by_force: bool,
}

impl Clearing<'_> {
    fn own<'a>(&self, scratch: &'a Scratch) -> Leftovers<'a> {
        let all = scratch.leftovers();
        let is_held = all.classes.iter().any(|class| holder_of(class) == self.holder);
        if is_held { all } else { Leftovers::default() }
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
        let Leftovers { claims, volumes, classes } = self.own(scratch);
        let volumes = if self.by_force { volumes } else { Vec::new() };
        let contents = Leftovers { claims, volumes, classes: Vec::new() };
        contents.plan(&mut plan);
        if self.by_force {
            plan.next_stage();
            plan.hold_for(contents.gone());
            Leftovers { classes, ..Leftovers::default() }.plan(&mut plan);
        }
        plan
    }

    fn assess(&self, scratch: &Scratch) -> Vec<Verdict> {
        let Leftovers { claims, volumes, .. } = self.own(scratch);
        let undisposed = volumes.into_iter().map(|volume| Verdict::Failed {
            why: format!(
                "The provisioner has not removed its scratch {}, so an empty directory may be left \
                 on the share. See the provisioner's log.",
                volume.subject(),
            ),
            grace: DISPOSAL_GRACE,
        });
        Leftovers { claims, ..Leftovers::default() }.gone().chain(undisposed).collect()
    }

    fn report(&self, _: &Scratch, _: &Changes) {}

    fn patience(&self) -> Patience {
        Patience { until_usable: true, timeout: 2 * DISPOSAL_GRACE }
    }
}
