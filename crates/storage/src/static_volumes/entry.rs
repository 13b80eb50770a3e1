//! One entry of the `volumes` map, and the volume and claim that it describes.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use slipway_kubernetes::{
    client::Key,
    values::{Name, NamespaceName},
};
use slipway_module::{Failure, State};

use crate::{
    claim::ClaimOptions,
    volume::{ClaimReference, ReclaimPolicy, VolumeOptions},
};

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = with_claim_options)]
pub(crate) struct Entry {
    name: Option<Name>,
    #[serde(default)]
    #[schemars(skip)]
    claim: EntryClaim,
    #[serde(flatten)]
    volume: VolumeOptions,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-shorthand" = "name"))]
struct EntryClaim {
    name: Option<Name>,
    namespace: Option<NamespaceName>,
    #[expect(dead_code, reason = "accepted as in pvc, but always treated as true")]
    create_namespace: Option<bool>,
    #[serde(flatten)]
    options: ClaimOptions,
}

/// Replaces the schema of the volume's `claim`, which is only a reference, with the full claim
/// options.
fn with_claim_options(schema: &mut Schema) {
    let mut generator = SchemaGenerator::new(
        schemars::generate::SchemaSettings::draft07().with(|it| it.inline_subschemas = true),
    );
    if let Some(claim) = schema.pointer_mut("/properties/claim") {
        *claim = EntryClaim::json_schema(&mut generator).to_value();
    }
}

pub(crate) struct Pair {
    /// The entry's key.
    pub(super) entry: String,
    pub(super) volume: (Key, VolumeOptions),
    pub(super) claim: (Key, ClaimOptions),
}

impl Pair {
    pub(crate) fn new(
        key: &str,
        entry: &Entry,
        namespace: &NamespaceName,
        state: State,
    ) -> Result<Self, Failure> {
        let from_key = || Name::try_from(key.trim().to_owned());
        let name = entry.name.clone().map_or_else(from_key, Ok);
        let name = name.map_err(|error| Failure::new(format!("volumes.{key}: {error}")))?;
        let claim_name = entry.claim.name.as_ref().unwrap_or(&name);
        let namespace = entry.claim.namespace.as_ref().unwrap_or(namespace);

        let (mut volume, mut claim) = (entry.volume.clone(), entry.claim.options.clone());
        if [state, volume.state].contains(&State::Absent) {
            (volume.state, claim.state) = (State::Absent, State::Absent);
        }
        volume.settings.claim = Some(ClaimReference::new(namespace.clone(), claim_name.clone()));
        // `reclaim_policy` is a field of the volume, whether the entry sets it on the volume or on
        // the claim.
        let of_claim = claim.reclaim_policy.take().map(Into::into);
        if volume.settings.reclaim_policy.zip(of_claim).is_some_and(|(one, other)| one != other) {
            return Err(Failure::new(format!(
                "volumes.{key}: its reclaim_policy and its claim's differ. Set only one of them."
            )));
        }
        volume.settings.reclaim_policy = volume.settings.reclaim_policy.or(of_claim);
        claim.settings.volume_name = Some(name.clone());
        claim.context.volume_is_planned = true;
        claim.context.volume_is_protected =
            volume.settings.reclaim_policy == Some(ReclaimPolicy::Retain);
        Ok(Self {
            entry: key.to_owned(),
            volume: (Key::global(&name), volume),
            claim: (Key::within(namespace, claim_name), claim),
        })
    }

    pub(super) fn is_absent(&self) -> bool {
        self.volume.1.state == State::Absent
    }
}
