use std::cell::Cell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Key, Object, Objects, Reader, Write},
    manage::{Metadata, ObjectSettings, Plan, namespace::Namespaces},
    values::NamespaceName,
};
use slipway_module::{
    Aside, Changes, Failure, Module, Resource, Step, Verdict, WaitPolicy, fields::Settings,
};

use crate::{
    claim::{Claim, ClaimOptions, ClaimResult, ClaimSettings, Claims, is_bound},
    class::ClassReclaimPolicy,
    transfer::{
        self, ClaimCopy, CopyMark, Goal, NamedClaim, Target, Transfer, TransferOptions, Wait,
    },
};

/// Copy the files of one claim to another
///
/// Copies a claim's files to another claim, which it creates if need be, and verifies the copy by
/// checksums. Owners, modes, times, hard and symbolic links, extended attributes and sparse files
/// are kept. The source is mounted read-only.
///
/// The copy is made once: later runs change nothing, unless `overwrite` is set. If a run is
/// interrupted, the next one finishes the copy and starts the workloads that were stopped.
#[derive(Deserialize, JsonSchema)]
pub(super) struct PvcCopy {
    /// The claim to copy from.
    source: NamedClaim,
    /// The claim to copy to, with the options of `pvc`. A new claim gets the source's size, access
    /// modes and class unless it sets its own.
    destination: Destination,
    /// The namespace of both claims, unless they set their own.
    namespace: Option<NamespaceName>,
    /// Make the destination equal to the source on every run. Files that differ are replaced, and
    /// files that the source lacks are removed. Without this, a destination that holds other files
    /// is refused.
    ///
    /// Check mode cannot compare the files, so it always reports a change.
    #[serde(default)]
    overwrite: bool,
    /// Copy the source while its pods run. Files that change meanwhile are counted in a warning.
    /// A database that is copied this way may not be able to start from the copy.
    #[serde(default)]
    allow_in_use: bool,
    #[serde(flatten)]
    options: TransferOptions,
    #[serde(flatten)]
    wait: Wait,
    /// Nothing in the cluster shows that an `overwrite` is done, so the run must remember it.
    #[serde(skip)]
    has_begun: Cell<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Destination {
    #[serde(flatten)]
    claim: NamedClaim,
    /// Create the namespace if it does not exist.
    #[serde(default)]
    create_namespace: bool,
    #[serde(flatten)]
    settings: ClaimSettings,
    /// Treat `size` as a minimum, and do not resize a claim that is already larger.
    #[serde(default)]
    size_is_minimum: bool,
    /// What happens to the copy when its claim is deleted.
    reclaim_policy: Option<ClassReclaimPolicy>,
    #[serde(flatten)]
    metadata: Metadata,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Output {
    /// The destination.
    pvc: ClaimResult,
    /// The space that the files took up at the last complete copy, in bytes. Null if there has been
    /// none from this source.
    bytes: Option<u64>,
    /// The number of files, directories and links in that copy.
    files: Option<u64>,
}

pub(super) struct Observed {
    source: Key,
    key: Key,
    wanted: ClaimOptions,
    claims: Claims,
    namespaces: Namespaces,
    transfer: Transfer,
    transfer_creates_claim: bool,
}

impl PvcCopy {
    /// The source's and the destination's.
    fn keys(&self, reader: &Reader) -> [Key; 2] {
        let namespace = self.namespace.as_deref().unwrap_or(reader.namespace());
        [&self.source, &self.destination.claim].map(|claim| claim.key(namespace))
    }

    fn target([source, destination]: &[Key; 2]) -> Target {
        Target::claim(destination, &format!("copy of claim {source} to"))
    }

    /// `model` is the source, if the destination has yet to be created.
    fn wanted(&self, model: Option<&Claim>) -> ClaimOptions {
        let Destination { settings, size_is_minimum, reclaim_policy, metadata, .. } =
            &self.destination;
        let ClaimSettings { size, access_modes, storage_class, .. } =
            model.map(ClaimSettings::of).unwrap_or_default();
        // Without a class, or with a given volume, the source's class would keep it from binding.
        let storage_class =
            storage_class.filter(|it| !it.is_empty() && settings.volume_name.is_none());
        let inherited = ClaimSettings { size, access_modes, storage_class, ..<_>::default() };
        ClaimOptions {
            settings: settings.or(&inherited),
            size_is_minimum: *size_is_minimum,
            reclaim_policy: *reclaim_policy,
            metadata: metadata.clone(),
            ..ClaimOptions::default()
        }
    }
}

impl Module for PvcCopy {
    const NAME: &'static str = "pvc_copy";
    const EXAMPLES: &'static str = include_str!("pvc_copy.yml");

    fn check(&self) -> Result<(), Failure> {
        let ClaimSettings { data_source, volume_mode, .. } = &self.destination.settings;
        if data_source.is_some() || volume_mode.is_some_and(|mode| mode != <_>::default()) {
            return Err(Failure::new(
                "The destination gets the source's files, so it cannot have a data_source or be a \
                 block volume. Omit data_source and volume_mode, or clone the claim with pvc.",
            ));
        }
        Ok(())
    }
}

impl Resource for PvcCopy {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    const REPORTS_WHAT_IS_STORED: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let keys = self.keys(reader);
        let (target, both): (_, Objects<Claim>) = (Self::target(&keys), reader.get_all(&keys)?);
        let [source, key] = keys;
        if source == key {
            return Err(Failure::new(format!("Cannot copy claim {key} to itself. Name another.")));
        }
        let is_new = both.get(&key).is_none_or(Object::is_terminating);
        let wanted = self.wanted(both.get(&source).filter(|_| is_new));
        let claims = Claims::read(reader, [(&key, &wanted)].into_iter(), self.wait.wait)?;
        let mut namespaces = Namespaces::default();
        if let Some(namespace) = key.namespace.as_ref().filter(|_| is_new) {
            namespaces.need(namespace, self.destination.create_namespace);
        }
        namespaces.read(reader)?;

        let copy = ClaimCopy {
            source: &source,
            destination: &key,
            wanted: &wanted,
            overwrite: self.overwrite,
            allow_in_use: self.allow_in_use,
            options: &self.options,
        };
        let is_done = copy.is_done(both.get(&key)) || self.overwrite && self.has_begun.get();
        let transfer = Transfer::read(reader, target, (!is_done).then_some(&copy as &dyn Goal))?;
        self.has_begun.set(self.has_begun.get() || transfer.is_running());
        // If the source is missing, the transfer says so, and there is nothing to model a claim on.
        let transfer_creates_claim =
            copy.creates_destination(both.get(&key)) || is_new && both.get(&source).is_none();
        Ok(Observed { source, key, wanted, claims, namespaces, transfer, transfer_creates_claim })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        let Observed { key, wanted, claims, namespaces, transfer, .. } = observed;
        let mut plan = Plan::default();
        if transfer.is_under_way() {
            transfer.plan(&mut plan);
            return plan;
        }
        namespaces.plan(&mut plan);
        let awaits_mover =
            !transfer.is_settled() && !claims.existing.get(key).is_some_and(is_bound);
        match (observed.transfer_creates_claim, awaits_mover) {
            (true, _) => transfer.plan(&mut plan),
            (false, false) => {
                claims.plan(key, wanted, &mut plan);
                transfer.plan(&mut plan);
            }
            // The claim may get its volume only from the mover, so the policy is set afterwards.
            (false, true) => {
                claims.plan(
                    key,
                    &ClaimOptions { reclaim_policy: None, ..wanted.clone() },
                    &mut plan,
                );
                transfer.plan(&mut plan);
                let mut whole = Plan::default();
                claims.plan(key, wanted, &mut whole);
                for step in
                    whole.steps().filter(|it| it.change.after.contains_key("reclaim_policy"))
                {
                    plan.foresee(Step::new(step.change.clone(), ()));
                }
            }
        }
        plan
    }

    fn assess(&self, Observed { key, claims, .. }: &Observed) -> Vec<Verdict> {
        vec![claims.assess(key)]
    }

    fn report(&self, observed: &Observed, changes: &Changes) -> Output {
        let Observed { source, key, wanted, claims, .. } = observed;
        let mark = claims.existing.get(key).and_then(CopyMark::of);
        let mark = mark.filter(|mark| mark.source == source.to_string());
        let (bytes, files) = mark.map(|mark| (mark.bytes, mark.files)).unzip();
        Output { pvc: claims.result(key, wanted, changes), bytes, files }
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.wait.policy(true)
    }

    fn wind_back(&self, aside: &mut Aside<'_, Cluster>) -> Vec<String> {
        transfer::wind_back(&Self::target(&self.keys(aside.reader())), aside)
    }
}
