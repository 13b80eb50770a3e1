//! The checks of a design that need more reads, or dry runs.

use std::collections::BTreeMap;

use http::StatusCode;
use k8s_openapi::api::core::v1::Namespace;
use serde_json::Value;
use slipway_kubernetes::{
    client::{IfPermitted, Key, Kind, Objects, Reader, Reason, Submission, Verb},
    json::without_nulls,
    manage::Plan,
};
use slipway_module::Failure;

use super::Designer;
use crate::{
    claim::{ClaimOptions, ClaimSettings, Claims, Context, capacity},
    transfer::{mover, stages::lack_of_space},
    usage,
};

/// What only the server can judge. It is asked once the stages are known.
#[derive(Default)]
pub(super) struct Checks {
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

impl Designer<'_> {
    pub(in crate::transfer) fn require_absent(&mut self, namespace: &str, why: String) {
        self.checks.absent_namespaces.push((Key::global(namespace), why));
    }

    /// Asks the kubelet, if the account may, about a claim that admits no pod but its own.
    pub(in crate::transfer) fn require_fit(&mut self, claim: &Key, bytes: u64) {
        self.checks.sizes.push((claim.clone(), bytes));
    }

    pub(in crate::transfer) fn try_creation(&mut self, kind: Kind, key: &Key, mut manifest: Value) {
        (manifest["apiVersion"], manifest["kind"]) = (kind.api_version.into(), kind.name.into());
        manifest["metadata"]["name"] = key.name.as_str().into();
        self.try_write(kind, key, Verb::Create, without_nulls(manifest));
    }

    pub(in crate::transfer) fn try_write(
        &mut self,
        kind: Kind,
        key: &Key,
        verb: Verb,
        body: Value,
    ) {
        self.checks.dry_runs.push(Submission::new(0, kind, key.clone(), verb, body));
    }

    /// Provides for a mover beside the first claim, which may run wherever their workloads may.
    pub(in crate::transfer) fn need_mover(&mut self, claims: &[&Key]) {
        let template = claims.iter().find_map(|claim| self.scene.pod_template_for(claim));
        let namespace = claims.first().and_then(|it| it.namespace.clone()).unwrap_or_default();
        self.checks.movers.entry(namespace).or_insert(template.cloned().unwrap_or_default());
    }

    /// Checks that a claim with these settings would get a volume.
    pub(super) fn try_volume(&mut self, heir: &Key, settings: ClaimSettings) {
        let context = Context { replaces_existing: true, ..Context::default() };
        let options = ClaimOptions { settings, context, ..ClaimOptions::default() };
        self.checks.new_claims.push((heir.clone(), options));
    }

    pub(super) fn check(&mut self, reader: &Reader) -> Result<(), Failure> {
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
}
