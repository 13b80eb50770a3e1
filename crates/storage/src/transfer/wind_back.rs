//! What a failed run does before it ends: it stops the mover, and starts the workloads again.

use std::time::Duration;

use slipway_kubernetes::{
    client::{Cluster, Object, Reader, Write},
    manage::Plan,
};
use slipway_module::{Aside, Changes, Failure, Resource, Verdict, WaitPolicy, text};

use super::{
    Held, Target, advice_to_remove, design::Design, is_ours, read_lock, record::Phase,
    stages::Work, users::Workload,
};

const TIMEOUT: Duration = Duration::from_mins(1);

/// Returns sentences that say how the transfer was left.
pub(crate) fn wind_back(target: &Target, aside: &mut Aside<'_, Cluster>) -> Vec<String> {
    let winding_back = WindingBack(target);
    let unfinished = |failure: Failure, stopped: &[Workload]| {
        let names = text::all_of(stopped.iter().map(Workload::subject));
        let stopped =
            if stopped.is_empty() { names } else { format!(" Until then, {names} stays stopped.") };
        vec![format!(
            "The {} is unfinished. {failure} No data is lost: run the task again to finish it.{stopped}",
            target.purpose,
        )]
    };
    let before = match winding_back.observe(aside.reader()) {
        Ok(Some(held)) => held,
        Ok(None) => return Vec::new(),
        Err(failure) => return unfinished(failure, &[]),
    };
    if let Err(failure) = aside.converge(&winding_back) {
        let now = winding_back.observe(aside.reader()).ok().flatten();
        return unfinished(failure, &now.unwrap_or(before).record.stopped);
    }
    aftermath(&before)
}

fn aftermath(held: &Held) -> Vec<String> {
    if held.is_past_undoing() {
        return vec![
            "The step in progress could not be undone, so it was completed. Run the task again to \
             finish the rest."
                .to_owned(),
        ];
    }
    let restart = |workload: &Workload| match held.scene.lost_claim(workload) {
        None => format!("The {} was started again.", workload.subject()),
        Some(claim) => format!(
            "The {} stays stopped, since it would create claim {claim} anew, and empty. If that \
             claim's volume is left, take it back with pvc and recover: true. Then set replicas to {}.",
            workload.subject(),
            workload.replicas,
        ),
    };
    let mut sentences: Vec<String> = held.record.stopped.iter().map(restart).collect();
    if let Some(Work::Copy(copy)) = held.record.stages.front().map(|stage| &stage.work)
        && let Some(claim) = held.scene.claims.get(&copy.destination)
        && !held.scene.is_ours(claim)
    {
        sentences.push(format!(
            "The {} may hold a partial copy. Run the task again to complete it.",
            claim.subject(),
        ));
    }
    sentences.extend(held.scene.scratch_claims().map(|claim| {
        let (subject, removal) = (claim.subject(), advice_to_remove(claim));
        format!("The scratch {subject} is kept for the next run. If there will be none, {removal}.")
    }));
    sentences
}

struct WindingBack<'a>(&'a Target);

impl Resource for WindingBack<'_> {
    type Api = Cluster;
    type Output = ();
    type Observed = Option<Held>;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Option<Held>, Failure> {
        let ours = read_lock(reader, &self.0.lock)?.filter(|(lock, _)| is_ours(lock));
        let Some((lock, record)) = ours else { return Ok(None) };
        let mut held = Held { is_winding_back: true, ..Held::read(reader, self.0, lock, record)? };
        if held.record.phase != Phase::WindingBack && !held.is_past_undoing() {
            held.design = Some(Design::default());
        }
        Ok(Some(held))
    }

    fn plan(&self, held: &Option<Held>) -> Plan {
        let mut plan = Plan::default();
        if let Some(held) = held {
            held.plan(self.0, &mut plan);
        }
        plan
    }

    fn assess(&self, _: &Option<Held>) -> Vec<Verdict> {
        Vec::new()
    }

    fn report(&self, _: &Option<Held>, _: &Changes) {}

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: true, timeout: TIMEOUT }
    }
}
