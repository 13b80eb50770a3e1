//! The claim that a swap creates: what it gets from the task, the old claim and the new volume.

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Object, admission},
    json::items,
};
use slipway_module::merge;

use super::{Incoming, Prepared, Swap};
use crate::{
    claim::FORMER_VOLUME,
    transfer::{
        marks::COPY,
        stages::{Next, Progress, Turn, failure, successor::Successor},
    },
};

/// The annotations by which the controllers track one claim's binding.
const BINDING_PREFIXES: [&str; 3] =
    ["pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/"];
/// Those of a claim's annotations that describe its volume, and so go with it.
const OF_THE_VOLUME: [&str; 3] = [
    "volume.kubernetes.io/storage-provisioner",
    "volume.beta.kubernetes.io/storage-provisioner",
    admission::RECORD,
];

impl Turn<'_> {
    /// Records all that is needed to create the claim, before anything is deleted.
    pub(super) fn prepare(&self, swap: &mut Swap) -> Progress {
        let old = self.scene.claims.get(&swap.claim);
        if old.is_some_and(|it| Some(it.uid()) != swap.replaces.as_deref()) {
            return Err(self.recreated(&swap.claim));
        }
        let (donor, volume) = match &swap.incoming {
            Incoming::From(key) => {
                self.claim(key).map(|it| (Some(it), self.scene.volume_of(it)))?
            }
            Incoming::Volume(name) => (None, self.scene.volume(name)),
        };
        if donor.is_some() && swap.replaces.is_some() {
            self.claim(&swap.claim)?;
        }
        let volume = volume.ok_or_else(|| {
            failure(format!("The volume for claim {} was deleted meanwhile.", swap.claim))
        })?;
        let former = old.and_then(|it| self.scene.volume_of(it)).map(|it| it.name().to_owned());
        let former_volume = former.filter(|name| name != volume.name());
        swap.marks.extend(former_volume.clone().map(|name| (FORMER_VOLUME.to_owned(), name)));

        let mut successor = match self.details.whole_claims.get(&swap.claim) {
            Some(old) => inheriting(old.json()),
            None => Successor::new(Value::Null),
        };
        let manifest = &mut successor.manifest;
        merge(manifest, swap.manifest.clone());
        manifest["spec"]["volumeName"] = volume.name().into();
        if let Some(donor) = donor {
            // The server and its webhooks have the last word on these.
            let spec = json!(donor.spec);
            for field in ["storageClassName", "resources", "accessModes"] {
                manifest["spec"][field] = spec[field].clone();
            }
            for key in OF_THE_VOLUME {
                manifest["metadata"]["annotations"][key] = donor.annotation(key).into();
            }
            let copy = donor.annotation(COPY).filter(|_| self.scene.is_ours(donor));
            swap.marks.extend(copy.map(|mark| (COPY.to_owned(), mark.to_owned())));
        }
        merge(&mut manifest["metadata"]["annotations"], json!(swap.marks));
        let (volume, donor) = (volume.name().to_owned(), volume.claim_uid().map(str::to_owned));
        swap.prepared = Some(Prepared { volume, donor, former_volume, successor });
        Err(Next::Save)
    }
}

/// A successor with the claim's metadata, and no spec.
fn inheriting(claim: &Value) -> Successor {
    let mut successor = Successor::of(claim);
    successor.manifest["spec"] = Value::Null;
    let metadata = &mut successor.manifest["metadata"];
    if let Some(annotations) = metadata["annotations"].as_object_mut() {
        annotations.retain(|key, _| !BINDING_PREFIXES.iter().any(|it| key.starts_with(it)));
    }
    // These owners may be gone by then, and the garbage collector would delete the new claim. A
    // StatefulSet adds itself again when it starts the pod.
    let owners = items(&metadata["ownerReferences"]).iter();
    let lasting = owners.filter(|owner| owner["kind"] != "StatefulSet" && owner["kind"] != "Pod");
    metadata["ownerReferences"] = lasting.cloned().collect();
    successor
}
