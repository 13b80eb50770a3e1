//! Turns a goal into stages, or into the reasons not to start.

mod checks;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Reader},
    json::without_nulls,
    manage::{ObjectSettings, Plan},
    values::{VolumeMode, fingerprint},
};
use slipway_module::{Change, Failure, fields::Settings};

use self::checks::Checks;
use super::{
    Target, TransferOptions,
    marks::{SCRATCH_INFIX, TRANSFER, TRANSIT_INFIX},
    record::{Report, Stage, stem},
    scene::Scene,
    stages::{Scratch, Work, inherited_labels},
    users::Workload,
};
use crate::claim::{Claim, ClaimSettings};

pub(crate) trait Goal {
    fn namespaces(&self) -> BTreeSet<String>;
    fn options(&self) -> &TransferOptions;
    /// `Err` is a refusal: the end of a sentence that starts with "Cannot make the ...".
    fn design(&self, designer: &mut Designer<'_>) -> Result<(), String>;
}

#[derive(Default)]
pub(super) struct Design {
    pub(super) stages: Vec<Stage>,
    pub(super) namespaces: BTreeSet<String>,
    pub(super) movers: BTreeMap<String, Value>,
    /// Why the stages cannot start yet. Each of these obstacles goes away by itself.
    pub(super) delays: Vec<String>,
    /// It has no steps other than protections.
    objections: Plan,
    assumed: Option<Report>,
}

impl Design {
    /// `stopped` holds the workloads that an interrupted run has stopped.
    pub(super) fn read(
        reader: &Reader,
        target: &Target,
        goal: Option<&dyn Goal>,
        stopped: &[Workload],
    ) -> Result<Self, Failure> {
        let Some(goal) = goal else { return Ok(Self::default()) };
        let namespaces = goal.namespaces();
        let scene = Scene::read(reader, target, &namespaces)?;
        let mut designer = Designer {
            scene: &scene,
            target,
            options: goal.options(),
            stopped,
            design: Self { namespaces, ..Self::default() },
            checks: Checks::default(),
            scratch_in_use: BTreeSet::new(),
        };
        match goal.design(&mut designer) {
            Ok(()) => designer.check(reader)?,
            Err(why) => designer.design.objections.refuse(designer.cannot(&why)),
        }
        Ok(designer.finished())
    }

    pub(super) fn is_empty(&self) -> bool {
        let Plan { refusals, missing, .. } = &self.objections;
        self.stages.is_empty() && refusals.is_empty() && missing.is_empty()
    }

    pub(super) fn object(&self, plan: &mut Plan) {
        plan.protections.extend_from_slice(&self.objections.protections);
        plan.refusals.extend_from_slice(&self.objections.refusals);
        plan.missing.extend_from_slice(&self.objections.missing);
        plan.warnings.extend_from_slice(&self.objections.warnings);
        if let Some(outcome) = &self.assumed {
            plan.foresee(outcome.step(()));
        }
    }
}

pub(crate) struct Designer<'a> {
    pub(super) scene: &'a Scene,
    target: &'a Target,
    options: &'a TransferOptions,
    stopped: &'a [Workload],
    design: Design,
    checks: Checks,
    scratch_in_use: BTreeSet<Key>,
}

/// A claim that holds a new volume while it is filled.
pub(super) struct NewVolume<'a> {
    /// The claim that gets the volume in the end. The scratch claim is named after it.
    pub(super) heir: &'a Key,
    /// The scratch claim is made beside this one, whose labels it gets.
    pub(super) beside: &'a Key,
    pub(super) settings: ClaimSettings,
    /// Whether a scratch claim of an earlier attempt will do.
    pub(super) may_reuse: bool,
}

impl Designer<'_> {
    pub(super) fn add(&mut self, stage: Stage) {
        self.design.stages.push(stage);
    }

    pub(super) fn add_unreported(&mut self, work: Work) {
        self.add(Stage::unreported(work));
    }

    pub(super) fn objections(&mut self) -> &mut Plan {
        &mut self.design.objections
    }

    /// Records an obstacle that an earlier task could remove.
    pub(super) fn needs(&mut self, why: &str) {
        self.design.objections.needs(self.cannot(why));
    }

    /// Like `needs`, for an obstacle that leaves no stages to design. Check mode reports `outcome`.
    pub(super) fn needs_before(&mut self, why: &str, outcome: Report) {
        self.needs(why);
        self.design.assumed = Some(outcome);
    }

    fn cannot(&self, why: &str) -> String {
        format!("Cannot make the {}: {why}.", self.target.purpose)
    }

    pub(super) fn require_volumes(&self) -> Result<(), String> {
        if self.scene.volumes.is_known() && self.scene.classes.is_known() {
            return Ok(());
        }
        Err("this account may not list persistentvolumes and storageclasses. Bind the role \
             slipway-swap-volumes"
            .to_owned())
    }

    /// Adds the stage that creates a scratch claim, and returns the claim's key.
    pub(super) fn add_scratch(&mut self, new: NewVolume<'_>, is_reported: bool) -> Key {
        let NewVolume { heir, beside, settings, may_reuse } = new;
        let model = self.scene.claims.get(beside);
        // An NFS directory is named after its claim, so the name must differ for each volume.
        let identity = json!([heir, model.map(Object::uid), settings.view()]).to_string();
        let suffix = if heir.namespace == beside.namespace {
            format!("{SCRATCH_INFIX}{}", fingerprint(&identity))
        } else {
            // Each copy to an existing claim changes that claim's version.
            let version = self.scene.claims.get(heir).map(|it| &it.metadata.resource_version);
            format!("{TRANSIT_INFIX}{}", fingerprint(&json!([identity, version]).to_string()))
        };
        let name = format!("{}{suffix}", stem(&heir.name));
        let key = Key { name, ..beside.clone() };
        let exists = self.scene.claims.get(&key).is_some_and(|it| !it.is_terminating());
        if exists && may_reuse {
            self.scratch_in_use.insert(key.clone());
            return key;
        }
        let mut labels = model.map(inherited_labels).unwrap_or_default();
        labels.insert(TRANSFER.to_owned(), self.scene.id.clone());
        let manifest = without_nulls(settings.manifest());
        let work =
            Work::Create(Scratch { claim: key.clone(), heir: heir.clone(), labels, manifest });
        let change = Change::creation(key.subject::<Claim>(), settings.view());
        let stage = Stage::reported(work, change, format!("Make a new volume, as claim {key}."));
        self.add(if is_reported { stage } else { Stage::unreported(stage.work) });
        self.try_volume(heir, settings);
        key
    }

    /// First removes what earlier attempts left, and this one has no use for.
    fn finished(mut self) -> Design {
        if !self.design.stages.is_empty() {
            let left = self.scene.scratch_claims().map(Object::key);
            let unused = left.filter(|key| !self.scratch_in_use.contains(key));
            self.design.stages.splice(..0, unused.map(Work::Discard).map(Stage::unreported));
        }
        self.design
    }
}

/// The namespaces of these objects.
pub(super) fn namespaces_of<'a>(keys: impl IntoIterator<Item = &'a Key>) -> BTreeSet<String> {
    keys.into_iter().filter_map(|key| key.namespace.clone()).collect()
}

pub(super) fn require_files(claim: &Claim) -> Result<(), String> {
    if ClaimSettings::of(claim).volume_mode == Some(VolumeMode::Block) {
        return Err(format!(
            "{} is a block volume, and only files can be copied. Use data_source to clone it",
            claim.subject(),
        ));
    }
    Ok(())
}
