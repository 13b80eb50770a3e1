//! Carries out a transfer's stages. Each looks at the cluster and names the one thing to do next,
//! so it can be interrupted after any write.

mod copying;
mod jobs;
mod scaling;
mod scratch;
mod successor;
mod survey;
mod swap;
mod template;
mod work;

use std::{collections::BTreeSet, rc::Rc};

use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Write},
    manage::{self, Plan},
};
use slipway_module::{Step, Verdict, text};

pub(super) use self::{
    copying::Copying,
    jobs::Source,
    scratch::Scratch,
    successor::inherited_labels,
    survey::{Survey, lack_of_space},
    swap::{Incoming, Swap},
    template::TemplateChange,
    work::{Details, Work},
};
use super::{
    Held, Target,
    record::{Phase, Record, Stage, WORKFLOW, change},
    scene::Scene,
};
use crate::{
    claim::{Claim, is_bound},
    volume::{self, ReclaimPolicy, Volume},
    workloads::{PodView, pod_names},
};

/// Why a stage is not done yet.
enum Next {
    Write(Box<Step<Write>>),
    Wait(Verdict),
    /// The record or the stage was changed, and must be stored before anything relies on that.
    Save,
}

type Progress<T = ()> = Result<T, Next>;

fn write<T>(step: Step<Write>) -> Progress<T> {
    Err(Next::Write(step.as_preparation().into()))
}

fn wait<T>(why: String) -> Progress<T> {
    Err(Next::Wait(Verdict::Pending(why)))
}

fn failure(why: String) -> Next {
    Next::Wait(Verdict::failed(why))
}

/// One look at the current stage.
struct Turn<'a> {
    target: &'a Target,
    lock: &'a ConfigMap,
    scene: &'a Scene,
    details: &'a Details,
    /// Without the current stage.
    record: Record,
    warnings: Vec<String>,
}

pub(super) fn plan(held: &Held, target: &Target, plan: &mut Plan) {
    let Held { lock, scene, details, .. } = held;
    let lock = &**lock;
    let mut turn =
        Turn { target, lock, scene, details, record: held.record.clone(), warnings: Vec::new() };
    let mut stage = turn.record.stages.pop_front();
    let progress =
        turn.end_former_movers().and_then(|()| turn.check_copies()).and_then(
            |()| match &mut stage {
                Some(stage) => turn.take(&mut stage.work),
                None => turn.finish(),
            },
        );
    let Turn { mut record, warnings, .. } = turn;
    plan.warnings.extend(warnings);
    match (progress, stage) {
        (Ok(()), None) => plan.push(afresh(manage::delete(lock)).as_preparation()),
        (Ok(()), Some(Stage { work, mut report })) => {
            if let (Work::Swap(swap), Some(report)) = (work, &mut report) {
                swap.name_volume(&mut report.change);
            }
            // Only one run can make this write, so the stage is reported once.
            record.serial += 1;
            let saving = record.saving(lock);
            plan.push(
                report
                    .map_or(saving.clone(), |report| report.step(saving.action))
                    .within(&scene.id),
            );
        }
        (Err(Next::Save), stage) => {
            if let Some(stage) = stage {
                record.stages.push_front(stage);
            }
            plan.push(record.saving(lock));
        }
        (Err(Next::Write(step)), _) => plan.push(step.within(&scene.id)),
        (Err(Next::Wait(verdict)), _) => {
            plan.push(WORKFLOW.renew(lock, verdict.reason().unwrap_or_default().to_owned()));
            plan.queue(&[verdict], [held.record.saving(lock)]);
        }
    }
}

impl<'a> Turn<'a> {
    fn take(&mut self, work: &mut Work) -> Progress {
        match work {
            Work::Create(scratch) => self.create(scratch),
            Work::Discard(claim) => self.discard(claim),
            Work::Bind { claim, heir } => self.bind(claim, heir),
            Work::Survey(survey) => self.survey(survey),
            Work::Stop(workload) => self.stop(workload),
            Work::Copy(copy) => self.copy(copy),
            Work::Mark { claim, source } => self.mark(claim, source),
            Work::Swap(swap) => self.swap(swap),
            Work::ChangeTemplate(change) => self.change_template(change),
            Work::Start(workload) => self.start(workload),
            Work::AwaitReady(workload) => self.await_ready(workload),
        }
    }

    /// If a pod uses a claim between its copy and its swap, the copy is out of date, and the rest
    /// is designed again.
    fn check_copies(&mut self) -> Progress {
        let copied = self.scene.claims.iter().filter(|it| self.record.copied.contains(it.uid()));
        let mut unswapped = copied.filter(|claim| !claim.is_terminating());
        if unswapped.any(|claim| !self.scene.users(&claim.key()).pods.is_empty()) {
            (self.record.phase, self.record.copied) = (Phase::Designing, BTreeSet::new());
            return Err(Next::Save);
        }
        Ok(())
    }

    /// What every transfer ends with, however it went.
    fn finish(&mut self) -> Progress {
        if !self.record.stopped.is_empty() {
            self.record.stages.extend(self.record.stopped.iter().map(Stage::starting));
            return Err(Next::Save);
        }
        for (name, policy) in &self.record.policies {
            // A volume without a claim keeps `Retain`, since any other policy would erase it.
            if let Some(volume) = self.scene.volume(name)
                && volume.reclaim_policy() != *policy
                && self.scene.claim_of(volume).is_some()
            {
                return write(volume::policy_change(volume, *policy, volume.subject()));
            }
        }
        self.await_former_movers()
    }

    fn former_movers(&self) -> impl Iterator<Item = &'a Rc<PodView>> {
        let current = self.details.mover_key.as_ref();
        self.scene.movers().filter(move |pod| Some(&pod.key()) != current)
    }

    fn end_former_movers(&self) -> Progress {
        match self.former_movers().find(|pod| !pod.is_terminating()) {
            Some(pod) => write(manage::delete(&**pod)),
            None => Ok(()),
        }
    }

    fn await_former_movers(&self) -> Progress {
        match self.former_movers().next() {
            Some(pod) => wait(format!("The {} has not stopped yet.", pod.subject())),
            None => Ok(()),
        }
    }

    /// Fails for a claim that someone has deleted.
    fn claim(&self, key: &Key) -> Progress<&'a Claim> {
        let claim = self.scene.claims.get(key).filter(|claim| !claim.is_terminating());
        claim.ok_or_else(|| self.deleted(key))
    }

    fn deleted(&self, claim: &Key) -> Next {
        failure(format!("The claim {claim} was deleted during the {}.", self.target.purpose))
    }

    /// Why one of the stage's claims is not bound, unless it only waits for a pod.
    fn binding_obstacle(&self) -> Option<&'a Verdict> {
        let verdicts = self.details.verdicts.iter();
        let unbound = verdicts.filter(|(key, _)| !self.scene.claims.get(key).is_some_and(is_bound));
        unbound.map(|(_, verdict)| verdict).find(|verdict| !verdict.is_done())
    }

    /// Waits until no pod uses the claim, and fails if something keeps using it.
    fn await_unused(&self, claim: &Key) -> Progress {
        let users = self.scene.users(claim);
        if !users.active().is_empty() {
            return Err(self.disturbed(claim, &text::all_of(users.active())));
        }
        if !users.pods.is_empty() {
            self.end_stuck_pod()?;
            return wait(format!(
                "The claim {claim} is in use until {} stops.",
                pod_names(users.pods)
            ));
        }
        Ok(())
    }

    fn disturbed(&self, claim: &Key, user: &str) -> Next {
        failure(format!(
            "During the {}, {user} began to use claim {claim}. Pause whatever started it, such as \
             an autoscaler, an operator or a GitOps tool, and run again.",
            self.target.purpose,
        ))
    }

    /// Gives the volume the policy `Retain` until the transfer ends.
    fn retain(&mut self, volume: &Volume) -> Progress {
        if !volume.erases_data() {
            return Ok(());
        }
        if !self.record.policies.contains_key(volume.name()) {
            self.record.policies.insert(volume.name().to_owned(), volume.reclaim_policy());
            return Err(Next::Save);
        }
        write(volume::policy_change(volume, ReclaimPolicy::Retain, volume.subject()))
    }
}

/// For a write that changes what other reads return, which the cache cannot know.
fn afresh(mut step: Step<Write>) -> Step<Write> {
    step.action = step.action.then_read_afresh();
    step
}

/// Sets an annotation, unless the object has it.
fn annotate(object: &impl Object, key: &str, value: &str) -> Progress {
    if object.annotation(key) == Some(value) {
        return Ok(());
    }
    patch(object, key, json!({"metadata": {"annotations": {key: value}}}))
}

/// `field` names the change, in case something keeps reverting it.
fn patch<T>(object: &impl Object, field: &str, patch: Value) -> Progress<T> {
    write(patching(object, field, patch))
}

fn patching(object: &impl Object, field: &str, patch: Value) -> Step<Write> {
    let change = change(object.subject(), field, Value::Null, patch.clone());
    Step::new(change, Write::patch(object, patch))
}
