//! Running a stage's mover.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Object, Pod, Typed, Write},
    json::without_nulls,
};
use slipway_module::{Change, Step, Verdict, View};

use super::{Next, Progress, Turn, failure, wait, write};
use crate::{
    claim::{Claim, is_bound},
    transfer::{
        marks::{SCRATCH_INFIX, WAS_EMPTY},
        mover::{Findings, Job, claim_source},
    },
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
    pub(super) fn claim(&self) -> Option<&Key> {
        if let Self::Claim(key) = self { Some(key) } else { None }
    }

    pub(in crate::transfer) fn subject(&self) -> String {
        self.claim().map_or_else(|| "the archive".to_owned(), Key::subject::<Claim>)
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

    pub(super) fn job<'k>(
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
    pub(super) fn run(&self, job: &Job<'_>, doing: &str) -> Progress<Findings> {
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
