//! Finds the claims that a write deletes, directly or through garbage collection.

use std::collections::{HashMap, HashSet, hash_map};

use k8s_openapi::{
    api::{apps::v1::StatefulSet, core::v1::PersistentVolumeClaim},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use serde_json::Value;
use slipway_kubernetes::{
    client::{
        Document, Dynamic, Filter, IfPermitted, Key, Kind, Object, Objects, Reader, Submission,
    },
    json::items,
};
use slipway_module::{Failure, text};

use crate::target::{CRD, NAMESPACE, PROJECT};

const CLAIM: Kind = Kind::of::<PersistentVolumeClaim>();

#[derive(Clone)]
pub(super) struct BoundClaim {
    pub(super) key: Key,
    pub(super) volume: Key,
}

impl BoundClaim {
    fn of(key: Key, claim: &Value) -> Option<Self> {
        let volume = claim["spec"]["volumeName"].as_str().filter(|it| !it.is_empty())?;
        Some(Self { key, volume: Key::global(volume) })
    }
}

pub(super) struct Finder<'a> {
    reader: &'a Reader,
    /// By namespace. `None` is the whole cluster.
    scopes: HashMap<Option<String>, Scope>,
}

struct Scope {
    /// `None` if the account may not list claims.
    claims: Option<Vec<BoundClaim>>,
    /// Under each owner's uid, and under its group and kind.
    by_owner: HashMap<String, Vec<BoundClaim>>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(reader: &'a Reader) -> Self {
        Self { reader, scopes: HashMap::new() }
    }

    /// `None` if claims are certain to be deleted, but it is not known which.
    pub(super) fn claims_lost_by(
        &mut self,
        submission: &Submission,
        after: &Value,
    ) -> Result<Option<Vec<BoundClaim>>, Failure> {
        let Some(object) = submission.base.as_deref() else { return Ok(Some(Vec::new())) };
        let (kind, key, json) = (object.kind(), object.key(), object.json());
        if !submission.is_deletion() {
            let names = scaled_away(object, after);
            if names.is_empty() {
                return Ok(Some(Vec::new()));
            }
            let claims = self.scope(key.namespace)?.claims.clone();
            return Ok(claims
                .map(|all| all.into_iter().filter(|it| names.contains(&it.key.name)).collect()));
        }
        // A pod owns only ephemeral claims, and no built-in kind outside a namespace owns any.
        let may_own = if kind.is_namespaced { kind.name != "Pod" } else { kind.is_third_party() };
        let (namespace, owner) = match kind.id() {
            id if id == CLAIM.id() => {
                return Ok(Some(BoundClaim::of(key, json).into_iter().collect()));
            }
            NAMESPACE | PROJECT => return Ok(self.scope(Some(key.name))?.claims.clone()),
            CRD => (
                None,
                format!(
                    "{}/{}",
                    text::plain(&json["spec"]["group"]),
                    text::plain(&json["spec"]["names"]["kind"])
                ),
            ),
            _ if may_own && submission.body["propagationPolicy"] != "Orphan" => {
                (key.namespace, object.uid().to_owned())
            }
            _ => return Ok(Some(Vec::new())),
        };
        let scope = self.scope(namespace)?;
        let is_certain =
            json["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete";
        let claims = scope.by_owner.get(&owner).cloned().unwrap_or_default();
        Ok((scope.claims.is_some() || !is_certain).then_some(claims))
    }

    fn scope(&mut self, namespace: Option<String>) -> Result<&Scope, Failure> {
        Ok(match self.scopes.entry(namespace) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(new) => {
                let filter = Filter { namespace: new.key().clone(), ..Filter::default() };
                new.insert(Scope::read(self.reader, filter)?)
            }
        })
    }
}

impl Scope {
    /// An operator's object usually owns a StatefulSet, which in turn owns the claims.
    fn read(reader: &Reader, filter: Filter) -> Result<Self, Failure> {
        let claims: Objects<Dynamic> = reader.list_of(CLAIM, filter.clone()).if_permitted()?;
        let mut sets = Objects::<Dynamic>::default();
        if claims.iter().flat_map(owners).any(|owner| owner.kind == "StatefulSet") {
            sets = reader.list_of(Kind::of::<StatefulSet>(), filter).if_permitted()?;
        }
        let sets: HashMap<_, _> = sets.iter().map(|it| (it.metadata.uid.as_deref(), it)).collect();
        let (mut bound, mut by_owner) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for claim in claims.iter() {
            let Some(found) = BoundClaim::of(claim.key(), &claim.body) else { continue };
            let indirect =
                owners(claim).filter_map(|it| sets.get(&Some(&*it.uid))).flat_map(|it| owners(it));
            for owner in owners(claim).chain(indirect) {
                let group = owner.api_version.split('/').next().unwrap_or_default();
                for name in [owner.uid.clone(), format!("{group}/{}", owner.kind)] {
                    by_owner.entry(name).or_default().push(found.clone());
                }
            }
            bound.push(found);
        }
        Ok(Self { claims: claims.is_known().then_some(bound), by_owner })
    }
}

fn owners(object: &Dynamic) -> impl Iterator<Item = &OwnerReference> {
    object.metadata.owner_references.iter().flatten()
}

/// The names of the claims that a StatefulSet deletes when it goes from one spec to the other.
fn scaled_away(set: &Document, after: &Value) -> HashSet<String> {
    let ordinals = |object: &Value| {
        let first = object["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
        first..first + object["spec"]["replicas"].as_u64().unwrap_or(1)
    };
    let deletes = after["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete";
    let templates = if deletes { items(&after["spec"]["volumeClaimTemplates"]) } else { &[] };
    let names = templates.iter().flat_map(|template| {
        let gone = ordinals(set.json()).filter(|ordinal| !ordinals(after).contains(ordinal));
        gone.map(|ordinal| {
            format!("{}-{}-{ordinal}", text::plain(&template["metadata"]["name"]), set.name())
        })
    });
    names.collect()
}
