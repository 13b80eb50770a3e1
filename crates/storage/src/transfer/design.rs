//! Turns a goal into stages, or into the reasons not to start.

use std::collections::{BTreeMap, BTreeSet};

use http::StatusCode;
use k8s_openapi::api::core::v1::Namespace;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{IfPermitted, Key, Kind, Object, Objects, Reader, Reason, Submission, Verb},
    json::without_nulls,
    manage::{ObjectSettings, Plan},
    values::{VolumeMode, fingerprint},
};
use slipway_module::{Change, Failure, fields::Settings, text};

use super::{
    Target, TransferOptions,
    marks::{SCRATCH_INFIX, TRANSFER, TRANSIT_INFIX},
    mover,
    record::{Report, Stage, change, stem},
    scene::Scene,
    stages::{Scratch, Work, inherited_labels, lack_of_space},
    users::Workload,
};
use crate::{
    claim::{Claim, ClaimOptions, ClaimSettings, Claims, Context, capacity},
    usage,
    workloads::pod_names,
};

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

/// What only the server can judge. It is asked once the stages are known.
#[derive(Default)]
struct Checks {
    new_claims: Vec<(Key, ClaimOptions)>,
    /// Writes that come after the point of no return.
    dry_runs: Vec<Submission>,
    /// For each namespace that needs a mover, the pod spec of the workload that it stands in for.
    movers: BTreeMap<String, Value>,
    /// Claims that no mover can measure yet, each with the size that its data must fit.
    sizes: Vec<(Key, u64)>,
    /// Namespaces that must not exist, with the refusal if one does.
    absent_namespaces: Vec<(Key, String)>,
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

    pub(super) fn require_absent(&mut self, namespace: &str, why: String) {
        self.checks.absent_namespaces.push((Key::global(namespace), why));
    }

    /// Asks the kubelet, if the account may, about a claim that admits no pod but its own.
    pub(super) fn require_fit(&mut self, claim: &Key, bytes: u64) {
        self.checks.sizes.push((claim.clone(), bytes));
    }

    pub(super) fn try_creation(&mut self, kind: Kind, key: &Key, mut manifest: Value) {
        (manifest["apiVersion"], manifest["kind"]) = (kind.api_version.into(), kind.name.into());
        manifest["metadata"]["name"] = key.name.as_str().into();
        self.try_write(kind, key, Verb::Create, without_nulls(manifest));
    }

    pub(super) fn try_write(&mut self, kind: Kind, key: &Key, verb: Verb, body: Value) {
        self.checks.dry_runs.push(Submission::new(0, kind, key.clone(), verb, body));
    }

    /// Provides for a mover beside the first claim, which may run wherever their workloads may.
    pub(super) fn need_mover(&mut self, claims: &[&Key]) {
        let template = claims.iter().find_map(|claim| self.scene.pod_template_for(claim));
        let namespace = claims.first().and_then(|it| it.namespace.clone()).unwrap_or_default();
        self.checks.movers.entry(namespace).or_insert(template.cloned().unwrap_or_default());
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

        let context = Context { replaces_existing: true, ..Context::default() };
        let options = ClaimOptions { settings, context, ..ClaimOptions::default() };
        self.checks.new_claims.push((heir.clone(), options));
        key
    }

    /// Checks that the claims can be taken from their pods, and returns the workloads to stop.
    pub(super) fn users_to_stop(&mut self, claims: &[&Key], other_remedy: &str) -> Vec<Workload> {
        let beside = |it: &&Workload| claims.iter().any(|key| key.namespace == it.key.namespace);
        let mut workloads: Vec<Workload> = self.stopped.iter().filter(beside).cloned().collect();
        for claim in claims {
            let users = self.scene.users(claim);
            if !users.others.is_empty() {
                self.needs(&format!(
                    "claim {claim} is used by {}. Only Deployments and StatefulSets can be \
                     stopped for you. Stop or suspend the rest first{other_remedy}",
                    text::all_of(&users.others),
                ));
            } else if !users.workloads.is_empty() && !self.options.stop_workloads {
                self.needs(&format!(
                    "claim {claim} is used by {}. Set stop_workloads: true to have that stopped \
                     meanwhile{other_remedy}",
                    text::all_of(users.active()),
                ));
            }
            for workload in users.workloads {
                if !workloads.iter().any(|it| it.is(&workload)) {
                    workloads.push(workload);
                }
            }
        }
        workloads
    }

    /// Checks for what would keep the claim Terminating for good.
    pub(super) fn require_deletable(&mut self, claim: &Claim) {
        let (key, mut finalizers) = (claim.key(), claim.metadata.finalizers.iter().flatten());
        let finished = self.scene.users(&key).finished;
        if let Some(finalizer) = finalizers.find(|it| *it != "kubernetes.io/pvc-protection") {
            self.needs(&format!(
                "the finalizer {finalizer} would hold claim {key}. Run again once it is gone"
            ));
        } else if !finished.is_empty() {
            let pods = pod_names(finished);
            self.needs(&format!("the finished {pods} would hold claim {key}. Delete that first"));
        }
    }

    /// Refuses if a workload's pods are all that keeps a deleted claim, and its data, from going.
    pub(super) fn add_stops(&mut self, workloads: &[Workload]) {
        let held = self.scene.deleted_claims_of(workloads);
        if !held.is_empty() {
            self.needs(&format!(
                "{} is being deleted, and would go when its pods stop. Take it back first, with \
                 pvc and recover: true",
                text::named("claim", held.iter().map(|claim| claim.key())),
            ));
        }
        self.add_stops_regardless(workloads);
    }

    pub(super) fn add_stops_regardless(&mut self, workloads: &[Workload]) {
        for workload in workloads {
            let (subject, replicas) = (workload.subject(), workload.replicas);
            if workload.deletes_claims && !self.scene.volumes.is_known() {
                self.needs(&format!(
                    "{subject} deletes its claims when it is scaled down, and this account cannot \
                     protect their volumes. Set its whenScaled to Retain, or bind the role \
                     slipway-swap-volumes"
                ));
            }
            let sentence = format!("Stop {subject}.");
            let change = change(subject, "replicas", replicas.into(), 0.into());
            self.add(Stage::reported(Work::Stop(workload.clone()), change, sentence));
        }
    }

    pub(super) fn add_starts(&mut self, workloads: &[Workload]) {
        self.design.stages.extend(workloads.iter().map(Stage::starting));
    }

    pub(super) fn add_waits(&mut self, workloads: Vec<Workload>) {
        self.design
            .stages
            .extend(workloads.into_iter().map(Work::AwaitReady).map(Stage::unreported));
    }

    fn check(&mut self, reader: &Reader) -> Result<(), Failure> {
        let Checks { new_claims, dry_runs, movers, sizes, absent_namespaces } =
            std::mem::take(&mut self.checks);
        let lead = format!("Cannot make the {}.", self.target.purpose);

        let wanted = new_claims.iter().map(|(key, options)| (key, options));
        let claims = Claims::read(reader, wanted.clone(), true)?;
        let mut trial = Plan::default();
        trial.reword(
            |objection| format!("{lead} {objection}"),
            |trial| wanted.for_each(|(key, options)| claims.plan(key, options, trial)),
        );
        self.objections().refusals.append(&mut trial.refusals);
        self.objections().missing.append(&mut trial.missing);

        let answers = reader.dry_run(&dry_runs.iter().collect::<Vec<_>>())?;
        for refusal in answers.into_iter().filter_map(Result::err) {
            // The server looks for a conflict last, and an earlier step may create the namespace.
            if refusal.reason != Reason::Race && refusal.code != Some(StatusCode::NOT_FOUND) {
                self.objections().needs(format!("{lead} {}", refusal.message));
            }
        }
        for (namespace, template) in movers {
            match mover::admitted(reader, &namespace, &template, self.options)? {
                Ok(spec) => drop(self.design.movers.insert(namespace, spec)),
                Err(why) => self.objections().needs(format!("{lead} {why}")),
            }
        }
        let usages =
            usage::read(reader, self.scene.nodes_holding(sizes.iter().map(|(key, _)| key)));
        for (key, room) in sizes {
            let size = self.scene.claims.get(&key).and_then(capacity).map(|size| size.bytes());
            // On a share, the figures are not the claim's own.
            let usage = usages.by_claim.get(&key).filter(|it| Some(it.capacity_bytes) <= size);
            if let Some(shortage) = usage.and_then(|it| lack_of_space(it.used_bytes, room)) {
                self.design.objections.refuse(self.cannot(&shortage));
            }
        }
        let existing: Objects<Namespace> =
            reader.get_all(absent_namespaces.iter().map(|(key, _)| key)).if_permitted()?;
        for (_, why) in absent_namespaces.iter().filter(|(key, _)| existing.get(key).is_some()) {
            self.design.objections.refuse(self.cannot(why));
        }
        Ok(())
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
