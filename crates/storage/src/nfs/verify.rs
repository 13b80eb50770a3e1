//! `verify`: tests the provisioner by provisioning a volume and deleting it again.
//!
//! The test claim uses a scratch class, because the real class might wait for a pod, keep the
//! volume, or leave an archived directory on the share. The scratch class is also the workflow's
//! lock, so concurrent runs verify one at a time.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Filter, Key, Object, Objects, Reader, Write},
    manage::{self, Metadata, Plan},
    workflow::{Lock, Workflow},
};
use slipway_module::{Aside, Changes, Failure, Resource, Verdict, WaitPolicy, warn};

use super::{
    Installation,
    deletion_set::DeletionSet,
    dependents::DISPOSAL_GRACE,
    names::{Component, Names},
    target::placeholder_claim,
};
use crate::{
    claim::{Claim, ClaimOptions, Claims, Context},
    class::{self, Class, ClassOptions, ClassSettings, Layout, OnDelete},
    volume::Volume,
};

const WORKFLOW: Workflow<Stage> = Workflow::new("slipway.infra/verification", LEASE);
const LEASE: Duration = Duration::from_secs(10);

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    Binding,
    /// Cleaning up after an interrupted run, whose claim may already be bound and so would prove
    /// nothing.
    Clearing,
}

pub(crate) fn run(
    installation: &Installation,
    timeout: Duration,
    aside: &mut Aside<'_, Cluster>,
) -> Result<(), Failure> {
    let names = &installation.observed.names;
    let binding = Binding::new(installation, timeout);
    let acquire = AcquireLock { class: &binding.class, timeout };
    loop {
        aside.converge(&acquire)?;
        if acquire.is_fresh(&acquire.observe(aside.reader())?) {
            break;
        }
        clear(names, aside)?;
    }
    let bound = aside.converge(&binding);
    let cleared = clear(names, aside);
    let name = &names.provisioner;
    bound.map_err(|failure| {
        Failure::new(format!("The provisioner {name} failed verify. {failure}"))
    })?;
    cleared
}

fn clear(names: &Names, aside: &mut Aside<'_, Cluster>) -> Result<(), Failure> {
    if let Err(failure) = aside.converge(&Clearing { names, by_force: false }) {
        warn(failure.to_string());
    }
    aside.converge(&Clearing { names, by_force: true })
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
        let key = names.of(Component::Verification);
        Ok(Self {
            claims: reader.get_all([&key])?,
            classes: reader.list(Filter::default())?,
            volumes: reader.list(Filter::default())?,
            key,
        })
    }

    pub(super) fn deletion_set(&self) -> DeletionSet<'_> {
        let name = &*self.key.name;
        let of_class = |volume: &&Volume| volume.class_name() == name;
        DeletionSet {
            claims: self.claims.get(&self.key).into_iter().collect(),
            volumes: self.volumes.iter().filter(of_class).collect(),
            classes: self.classes.get(&Key::global(name)).into_iter().collect(),
        }
    }
}

/// Acquires the lock, by creating the scratch class or by taking it over.
struct AcquireLock<'a> {
    class: &'a (Key, ClassOptions),
    timeout: Duration,
}

impl AcquireLock<'_> {
    fn is_fresh(&self, classes: &Objects<Class>) -> bool {
        matches!(
            Lock::of(classes.get(&self.class.0)),
            Lock::Ours(lock) if WORKFLOW.record(lock) == Some(Stage::Binding)
        )
    }
}

impl Resource for AcquireLock<'_> {
    type Api = Cluster;
    type Output = ();
    type Observed = Objects<Class>;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Objects<Class>, Failure> {
        Ok(reader.list(Filter::default())?)
    }

    fn plan(&self, classes: &Objects<Class>) -> Plan {
        let (mut plan, (key, options)) = (Plan::default(), self.class);
        match Lock::of(classes.get(key)) {
            Lock::Free => class::plan(key, options, classes, &mut plan),
            Lock::Theirs(lock) => {
                plan.push(WORKFLOW.take_over(
                    lock,
                    &Stage::Clearing,
                    lock.subject(),
                    "verification",
                ));
            }
            Lock::Ours(_) => {}
        }
        plan
    }

    /// A finalizer may hold the lock that this run has just released.
    fn assess(&self, classes: &Objects<Class>) -> Vec<Verdict> {
        vec![manage::gone(classes.get(&self.class.0).filter(|lock| lock.is_terminating()))]
    }

    fn report(&self, _: &Objects<Class>, _: &Changes) {}

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: true, timeout: self.timeout + 2 * LEASE }
    }
}

struct Binding {
    claim: (Key, ClaimOptions),
    class: (Key, ClassOptions),
    timeout: Duration,
}

impl Binding {
    fn new(Installation { observed, target, .. }: &Installation, timeout: Duration) -> Self {
        let key = observed.names.of(Component::Verification);
        let metadata = observed.names.marked(Component::Verification, &Metadata::default());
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
            metadata: (WORKFLOW.annotations(&Stage::Binding).into_iter())
                .fold(metadata.clone(), |all, (key, value)| all.annotated(key, &value)),
            ..ClassOptions::default()
        };
        let context = Context { volume_is_planned: true, ..Context::default() };
        let claim = ClaimOptions {
            settings: placeholder_claim(&key.name),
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
        // The class is missing if another run treated this run's lock as expired and deleted it.
        if classes.lacks(&self.class.0) {
            class::plan(&self.class.0, &self.class.1, classes, &mut plan);
        }
        plan.next_stage();
        claims.plan(&self.claim.0, &self.claim.1, &mut plan);
        plan
    }

    fn assess(&self, (_, claims): &Self::Observed) -> Vec<Verdict> {
        vec![claims.assess(&self.claim.0)]
    }

    fn report(&self, _: &Self::Observed, _: &Changes) {}

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: true, timeout: self.timeout }
    }
}

struct Clearing<'a> {
    names: &'a Names,
    /// Whether to delete the volume and the class too. If false, the provisioner deletes the
    /// volume, and needs the class to do so.
    by_force: bool,
}

impl Clearing<'_> {
    /// The scratch objects, if this run holds the lock. Otherwise they belong to another run.
    fn own(scratch: &Scratch) -> DeletionSet<'_> {
        let all = scratch.deletion_set();
        let is_held =
            all.classes.iter().any(|class| matches!(Lock::of(Some(*class)), Lock::Ours(_)));
        if is_held { all } else { DeletionSet::default() }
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
        let DeletionSet { claims, volumes, classes } = Self::own(scratch);
        let volumes = if self.by_force { volumes } else { Vec::new() };
        let contents = DeletionSet { claims, volumes, classes: Vec::new() };
        contents.plan(&mut plan);
        if self.by_force {
            plan.next_stage();
            plan.hold_for(contents.gone());
            DeletionSet { classes, ..DeletionSet::default() }.plan(&mut plan);
        }
        plan
    }

    fn assess(&self, scratch: &Scratch) -> Vec<Verdict> {
        let DeletionSet { claims, volumes, .. } = Self::own(scratch);
        let undisposed = volumes.into_iter().map(|volume| Verdict::Failed {
            why: format!(
                "The provisioner has not removed its scratch {}, so an empty directory may be left \
                 on the share. See the provisioner's log.",
                volume.subject(),
            ),
            grace: DISPOSAL_GRACE,
        });
        DeletionSet { claims, ..DeletionSet::default() }.gone().chain(undisposed).collect()
    }

    fn report(&self, _: &Scratch, _: &Changes) {}

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: true, timeout: 2 * DISPOSAL_GRACE }
    }
}
