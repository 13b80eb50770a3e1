//! The stages that need a mover.

use std::path::Path;

use k8s_openapi::api::core::v1::Pod;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Typed, Write},
    json::without_nulls,
};
use slipway_module::{Change, Step, Verdict, View, text};

use super::{Next, Progress, Turn, Work, annotate, failure, patch, wait, write};
use crate::{
    claim::{Claim, is_bound},
    transfer::{
        marks::{COPY, CopyMark, SCRATCH_INFIX, WAS_EMPTY},
        mover::{Amount, Findings, Job, claim_source},
    },
    volume,
    workloads::pod_names,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::transfer) enum Source {
    Claim(Key),
    /// The directory that the NFS provisioner archived when an earlier claim with the name of the
    /// destination's heir was deleted. `volume` chooses among several.
    Archive {
        volume: Option<String>,
    },
}

impl Source {
    fn claim(&self) -> Option<&Key> {
        if let Self::Claim(key) = self { Some(key) } else { None }
    }

    pub(in crate::transfer) fn subject(&self) -> String {
        self.claim().map_or_else(|| "the archive".to_owned(), Key::subject::<Claim>)
    }
}

/// Checks, without writing a file, that the data fits and that nothing would be lost.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::transfer) struct Survey {
    pub(in crate::transfer) source: Option<Source>,
    /// Without a source, it must have room for what the last survey measured.
    pub(in crate::transfer) destination: Option<Key>,
    /// The size of a volume that does not exist yet, or that may not enforce its size.
    pub(in crate::transfer) most_bytes: Option<u64>,
    pub(in crate::transfer) overwrite: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::transfer) struct Copying {
    pub(in crate::transfer) source: Source,
    pub(in crate::transfer) destination: Key,
    pub(in crate::transfer) overwrite: bool,
    pub(in crate::transfer) allow_in_use: bool,
}

impl Survey {
    pub(in crate::transfer) fn claims(&self) -> Vec<&Key> {
        self.source.iter().filter_map(Source::claim).chain(&self.destination).collect()
    }
}

impl Copying {
    pub(in crate::transfer) fn new(source: Source, destination: &Key) -> Self {
        Self { source, destination: destination.clone(), overwrite: false, allow_in_use: false }
    }

    pub(super) fn claims(&self) -> Vec<&Key> {
        self.source.claim().into_iter().chain([&self.destination]).collect()
    }

    pub(in crate::transfer) fn survey(&self) -> Survey {
        let (source, destination) = (Some(self.source.clone()), Some(self.destination.clone()));
        Survey { source, destination, most_bytes: None, overwrite: self.overwrite }
    }
}

impl Turn<'_> {
    pub(super) fn bind(&self, key: &Key, heir: &Key) -> Progress {
        if is_bound(self.claim(key)?) {
            return Ok(());
        }
        let node = self.scene.node_of(heir);
        let arguments = vec!["survey".to_owned()];
        let job = Job { arguments, to_bind: Some(key), node, ..Job::default() };
        self.run(&job, &format!("places the volume of claim {key}"))?;
        wait(format!("The claim {key} is not bound yet."))
    }

    pub(super) fn survey(&mut self, survey: &Survey) -> Progress {
        let Survey { source, destination, most_bytes, overwrite } = survey;
        let claims = survey.claims();
        if !self.scene.can_mount_while_in_use(&claims) {
            claims.iter().try_for_each(|claim| self.await_unused(claim))?;
        }
        let destination = destination.as_ref().map(|key| self.claim(key)).transpose()?;
        let key = destination.map(Object::key);
        let mut job = self.job("survey", source.as_ref(), key.as_ref(), *overwrite)?;
        job.node = self.scene.nodes_holding(claims.iter().copied()).pop_first();
        if !destination.is_none_or(is_bound) {
            // A volume that waits for a pod is made where this one runs.
            job.node = job.node.or_else(|| self.scene.node_of(claims[0]));
        }
        let names = text::named("claim", &claims);
        let findings = self.run(&job, &format!("checks {names}"))?;
        if source.is_some() {
            self.record.amount = findings.amount;
        }
        if let Some(destination) = destination {
            self.check_contents(survey, destination, &findings)?;
        }
        self.check_room(most_bytes.or(findings.room_for_bytes), findings.room_for_files)?;
        if findings.is_equal && destination.is_some_and(|it| !self.scene.is_ours(it)) {
            self.record.stages.retain(|stage| matches!(stage.work, Work::Mark { .. }));
            self.note_equal(*overwrite);
        }
        Ok(())
    }

    fn check_contents(&self, survey: &Survey, claim: &Claim, findings: &Findings) -> Progress {
        let (subject, purpose) = (claim.subject(), &self.target.purpose);
        if self.scene.is_ours(claim) {
            if !findings.is_empty && claim.annotation(WAS_EMPTY).is_none() {
                // They are someone's, and would go with the scratch claim.
                if let Some(volume) = self.scene.volume_of(claim).filter(|it| it.erases_data()) {
                    return write(volume::protection(volume, volume.subject()));
                }
                return Err(failure(format!(
                    "Cannot make the {purpose}: the new volume, of {subject}, already holds files. \
                     Use an empty one."
                )));
            }
            return annotate(claim, WAS_EMPTY, "true");
        }
        // Without the source, an interrupted run's complete copy looks foreign. The copy checks too.
        let is_certain = survey.source.is_some() || !self.record.is_resumed;
        match findings.foreign_file.as_ref().filter(|_| is_certain) {
            Some(file) => Err(failure(format!(
                "Cannot make the {purpose}: it holds other files, such as {file}. Choose another \
                 destination, or set overwrite: true to replace them."
            ))),
            None => Ok(()),
        }
    }

    fn check_room(&self, room_for_bytes: Option<u64>, room_for_files: Option<u64>) -> Progress {
        let Amount { bytes, files } = self.record.amount;
        let of_inodes = room_for_files.filter(|room| *room < files).map(|room| {
            format!("the data has {files} files, and there are {room} inodes. Give a larger size")
        });
        match room_for_bytes.and_then(|room| lack_of_space(bytes, room)).or(of_inodes) {
            Some(why) => Err(failure(format!("Cannot make the {}: {why}.", self.target.purpose))),
            None => Ok(()),
        }
    }

    pub(super) fn copy(&mut self, copy: &Copying) -> Progress {
        let Copying { source, destination, overwrite, allow_in_use } = copy;
        let unused = source.claim().filter(|_| !allow_in_use).into_iter().chain([destination]);
        for claim in unused {
            self.await_unused(claim).map_err(|next| {
                // Even a pod that is stopping may have written since the copy began.
                let pods = self.scene.users(claim).pods;
                let has_begun = self.details.mover.is_some() && !pods.is_empty();
                if has_begun { self.disturbed(claim, &pod_names(pods)) } else { next }
            })?;
        }
        let claim = self.claim(destination)?;
        if claim.annotation(COPY).is_some() {
            // From here on, it is no longer the copy that was verified.
            return patch(claim, COPY, json!({"metadata": {"annotations": {COPY: null}}}));
        }
        let mut job = self.job("copy", Some(source), Some(destination), *overwrite)?;
        job.arguments.extend(allow_in_use.then(|| "--live".to_owned()));
        job.node = self.scene.nodes_holding(source.claim()).pop_first();
        let doing = format!("copies {} to claim {destination}", source.subject());
        let findings = self.run(&job, &doing)?;
        self.record.amount = findings.amount;
        for stage in &self.record.stages {
            if let Work::Swap(swap) = &stage.work
                && Some(&swap.claim) == source.claim()
            {
                self.record.copied.extend(swap.replaces.clone());
            }
        }
        if findings.files_in_flux > 0 {
            self.warnings.push(format!(
                "While {} was copied, {} of its files changed, so the copy is not of one moment. \
                 For one that is, set stop_workloads in place of allow_in_use.",
                source.subject(),
                findings.files_in_flux,
            ));
        }
        if findings.is_equal && !self.scene.is_ours(claim) {
            self.note_equal(*overwrite);
        }
        Ok(())
    }

    /// With `overwrite`, finding the two equal is no change.
    fn note_equal(&mut self, overwrite: bool) {
        let stages = self.record.stages.iter_mut();
        for stage in stages.filter(|stage| overwrite && matches!(stage.work, Work::Mark { .. })) {
            stage.report = None;
        }
    }

    pub(super) fn mark(&self, claim: &Key, source: &Key) -> Progress {
        let Amount { bytes, files } = self.record.amount;
        let mark = CopyMark { source: source.to_string(), bytes, files };
        annotate(self.claim(claim)?, COPY, &json!(mark).to_string())
    }

    fn job<'k>(
        &self,
        action: &str,
        source: Option<&Source>,
        destination: Option<&'k Key>,
        overwrite: bool,
    ) -> Progress<Job<'k>> {
        let claim = destination.map(|key| self.claim(key)).transpose()?;
        let holds_only_copies =
            claim.is_some_and(|it| self.scene.is_ours(it) && it.annotation(WAS_EMPTY).is_some());
        let mut arguments = vec![action.to_owned()];
        arguments.extend((overwrite || holds_only_copies).then(|| "--overwrite".to_owned()));
        let source = match (source, claim) {
            (Some(Source::Claim(key)), _) => Some(claim_source(&self.claim(key)?.key(), true)),
            (Some(Source::Archive { volume }), Some(claim)) => {
                let (share, pattern) = self.archive(claim, volume.as_deref())?;
                arguments.extend(["--archive".to_owned(), pattern]);
                Some(share)
            }
            _ => None,
        };
        Ok(Job { arguments, source, destination, ..Job::default() })
    }

    /// The share that holds the scratch claim's directory, and a pattern for the archives of its
    /// heir. The provisioner named both directories by the same rule.
    fn archive(&self, scratch: &Claim, of_volume: Option<&str>) -> Progress<(Value, String)> {
        let volume = self.scene.volume_of(scratch);
        let Some((volume, nfs)) = volume.and_then(|it| Some((it, it.spec.nfs.as_ref()?))) else {
            return Err(failure(format!("The {} has no NFS volume.", scratch.subject())));
        };
        let escaped = |text: &str| -> String {
            text.chars()
                .flat_map(|it| (!it.is_alphanumeric()).then_some('\\').into_iter().chain([it]))
                .collect()
        };
        let path = Path::new(&nfs.path);
        let suffix = scratch.name().rfind(SCRATCH_INFIX).map_or("", |at| &scratch.name()[at..]);
        let own = escaped(&format!("archived-{}", path.file_name().unwrap_or_default().display()))
            .replace(&escaped(suffix), &format!("({SCRATCH_INFIX}[0-9a-f]{{8}})?"))
            .replace(&escaped(volume.name()), "pvc-[0-9a-f-]{36}");
        let pattern = match of_volume {
            // A volume's name is unique, so it also finds the archive of a claim that was moved.
            Some(name) if name.starts_with("pvc-") => format!("archived-.*{}", escaped(name)),
            Some(ending) => format!("(?=.*{}$){own}", escaped(ending)),
            None => own,
        };
        let share = json!({"server": nfs.server, "path": path.parent(), "readOnly": true});
        Ok((json!({"nfs": share}), pattern))
    }

    /// Starts the stage's mover if need be, and returns what it found.
    fn run(&self, job: &Job<'_>, doing: &str) -> Progress<Findings> {
        self.await_former_movers()?;
        // A claim that waits for its first pod counts as ready until it has one. After that, the
        // mover's own state says more, unless the claim can never bind.
        match (self.binding_obstacle(), &self.details.mover) {
            (Some(verdict @ Verdict::Failed { .. }), _) | (Some(verdict), None) => {
                return Err(Next::Wait(verdict.clone()));
            }
            (_, Some(mover)) => return mover.findings(doing).map_err(Next::Wait),
            (None, None) => {}
        }
        let Some(key) = &self.details.mover_key else { return Ok(Findings::default()) };
        let spec = key.namespace.as_ref().and_then(|it| self.record.movers.get(it));
        let mut pod = job.manifest(spec.unwrap_or(&Value::Null), &self.scene.id);
        if key.namespace == self.lock.metadata.namespace {
            let (name, uid) = (self.lock.name(), self.lock.uid());
            let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid});
            pod["metadata"]["ownerReferences"] = json!([owner]);
        }
        let creation = Write::create::<Pod>(Pod::KIND, key, without_nulls(pod));
        write(Step::new(Change::creation(key.subject::<Pod>(), View::new()), creation))
    }
}

pub(in crate::transfer) fn lack_of_space(bytes: u64, room: u64) -> Option<String> {
    (room < bytes).then(|| {
        let (needed, room) = (bytes.div_ceil(1 << 20), room >> 20);
        format!("the data needs {needed} MiB, and there is room for {room} MiB. Give a larger size")
    })
}
