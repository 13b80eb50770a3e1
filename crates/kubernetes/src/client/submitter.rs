//! Sends submissions, as dry runs and for real.

use std::slice;

use slipway_http::Repetition;
use slipway_module::{Action, Failure, Verdict, clock};

use super::{
    Answer, Cluster, PatchType, Reader, Reason, Receipt, Submission, Verb,
    batch::until_failure,
    sender::Outcome,
    submission::Mode,
    transport::{Relayable, Transport, relayable},
};

/// After this many, a write is sent without its condition. During a rollout, a controller can
/// change an object faster than a distant client can read and write it.
const MAX_LOST_RACES: usize = 3;

impl Reader {
    /// Asks the server what each write would do. That needs the right to make the write.
    pub fn dry_run(&self, submissions: &[&Submission]) -> Result<Vec<Answer>, Failure> {
        let fetcher = &self.fetcher;
        let ask = async |it: &&Submission| {
            let Submission { key, verb, body, .. } = it;
            let id = format!("{:?} {key} {verb:?} {:?} {body}", it.kind.id(), it.base_version());
            if let Some(answer) = fetcher.cache.dry_run(&id) {
                return answer;
            }
            let answer = it.send(Mode::DryRun, &fetcher.transport).await;
            if !is_outage(&answer) {
                fetcher.cache.insert_dry_run(id, answer.clone());
            }
            answer
        };
        let answers = fetcher.runtime.block_on(until_failure(submissions, ask, is_outage));
        if let Some(Err(outage)) = answers.iter().find(|answer| is_outage(answer)) {
            self.keep_observing();
            return Err(Failure::transient(&outage.message));
        }
        Ok(answers)
    }
}

fn is_outage(answer: &Answer) -> bool {
    answer.as_ref().is_err_and(|refusal| refusal.reason == Reason::Outage)
}

/// The write may not have happened, so the next kinds wait for a plan that knows.
fn is_unconfirmed(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Accepted { receipt: Some(Receipt { answer: None, .. }), .. })
}

impl Action<Cluster> for Submission {
    fn apply(&self, cluster: &mut Cluster) -> Outcome {
        Self::apply_all(slice::from_ref(self), cluster).remove(0)
    }

    /// Keeps the order between kinds, because a pod may need the service account listed before it.
    fn apply_all(batch: &[Self], cluster: &mut Cluster) -> Vec<Outcome> {
        let Cluster { reader: Reader { fetcher, .. }, lost_races } = cluster;
        let mut outcomes: Vec<Outcome> = Vec::new();
        for group in batch.chunk_by(|a, b| a.kind.id() == b.kind.id()) {
            let send = async |it: &Self| {
                let is_contended = lost_races.get(&it.tag) >= Some(&MAX_LOST_RACES);
                let gives_way = is_contended && !it.insists_on_version;
                let mode = if gives_way { Mode::Unconditional } else { Mode::Conditional };
                it.outcome(it.send(mode, &fetcher.transport).await)
            };
            let of_group =
                fetcher.runtime.block_on(until_failure(group, send, Outcome::is_failure));
            let must_stop = of_group.iter().any(|it| it.is_failure() || is_unconfirmed(it));
            outcomes.extend(of_group);
            if must_stop {
                break;
            }
        }
        for (it, outcome) in batch.iter().zip(&outcomes) {
            *lost_races.entry(it.tag).or_default() +=
                usize::from(matches!(outcome, Outcome::Raced));
        }
        if batch.iter().any(|it| it.kind.group() == "apiextensions.k8s.io") {
            // The kinds have changed, and so has the schema that the dry runs were judged by.
            fetcher.cache.clear();
        } else {
            fetcher.cache.clear_objects();
        }
        outcomes
    }
}

impl Submission {
    async fn send(&self, mode: Mode, transport: &Transport) -> Answer {
        let may_apply_twice = match mode {
            Mode::DryRun => false,
            Mode::Conditional => self.generates_name(),
            Mode::Unconditional => self.verb == Verb::Patch(PatchType::Json),
        };
        let repetition = if may_apply_twice { Repetition::Harmful } else { Repetition::Harmless };
        let is_observable = self.is_idempotent() && !self.kind.is_create_only;
        let how = match mode {
            Mode::DryRun => Some(Relayable::DryRun),
            _ => is_observable.then_some(Relayable::Observable),
        };
        let request = relayable(self.request(mode), how);
        self.answer(transport.send_for_reply(&self.action(), request, repetition).await)
    }

    fn outcome(&self, answer: Answer) -> Outcome {
        let receipt = |answer, has_changed| Receipt {
            submission: self.clone().into(),
            at: clock::now(),
            answer,
            has_changed,
        };
        let accepted =
            |answer| Outcome::Accepted { receipt: Some(receipt(answer, true)), until_shown: None };
        let refusal = match &answer {
            Ok(reply) => {
                let is_same = reply.version().is_some_and(|it| Some(it) == self.base_version());
                return if is_same && !self.is_deletion() {
                    Outcome::Unchanged(receipt(Some(answer), false))
                } else {
                    accepted(Some(answer))
                };
            }
            Err(refusal) => refusal,
        };
        let message = refusal.message.clone();
        match refusal.reason {
            // The reply was lost, or the conflict most likely comes from an attempt whose reply was.
            Reason::Race if refusal.in_doubt => accepted(None),
            Reason::Race if self.kind.is_create_only => {
                Outcome::Unchanged(receipt(Some(answer), false))
            }
            Reason::Race => Outcome::Raced,
            Reason::DisruptionBudget => {
                Outcome::Deferred { verdict: Verdict::Pending(message), may_have_applied: false }
            }
            _ if refusal.in_doubt => Outcome::FailedPartway(Failure::new(format!(
                "{message} {}",
                self.advice_if_in_doubt()
            ))),
            Reason::Malformed | Reason::Other if self.may_be_refused => {
                Outcome::Unchanged(receipt(Some(answer), false))
            }
            _ => Outcome::Failed(Failure::new(message)),
        }
    }
}
