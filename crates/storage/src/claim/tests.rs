use proptest::prelude::*;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::Operation,
    testing::{applied, assert_empty, objects, options_from, parse, planned, seeded},
};
use slipway_module::merge;

use super::{
    related::Features,
    stored::{capacity, request},
    *,
};

fn key() -> Key {
    Key::within("shop", "data")
}

/// Claims in a cluster that has one expandable class and no pods.
fn claims(existing: &Objects<Claim>) -> Claims {
    let class =
        json!({"metadata": {"name": "fast"}, "provisioner": "a", "allowVolumeExpansion": true});
    let mut related = RelatedObjects::default().with(&objects([]), &objects([]));
    related.classes = objects([parse(class)]);
    related.volumes = objects([]);
    related.controllers = Some(<_>::default());
    related.features = Features { attributes_classes: true, lowering_a_request: true };
    Claims { existing: existing.shared().cloned().collect(), related, must_bind: false }
}

fn plan_for(options: &Value, existing: &Objects<Claim>) -> Plan {
    planned(|plan| claims(existing).plan(&key(), &parse(options.clone()), plan))
}

fn bound(changes: Value) -> Objects<Claim> {
    let mut claim = json!({
        "metadata": {"namespace": "shop", "name": "data"},
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "2Gi"}},
            "storageClassName": "fast",
            "volumeName": "disk",
        },
        "status": {"phase": "Bound", "capacity": {"storage": "2Gi"}},
    });
    merge(&mut claim, changes);
    objects([parse(claim)])
}

fn growing_to_5gi(status: Value) -> Objects<Claim> {
    let mut changes = json!({"spec": {"resources": {"requests": {"storage": "5Gi"}}}});
    changes["status"] = status;
    bound(changes)
}

fn task() -> impl Strategy<Value = Value> {
    options_from(json!({
        "state": ["present", "present", "present", "absent"],
        "size": ["1Gi", "2Gi", "2048Mi", "3G", "3.3Gi", "5Gi"],
        "access_modes": [["ReadWriteOnce"], ["ReadWriteOnce"], ["ReadWriteMany", "ReadOnlyMany"]],
        "storage_class": ["fast", "fast", ""],
        "volume_name": ["disk"],
        "selector": [{}, {}, {"match_labels": {"tier": "hot"}}],
        "volume_mode": ["Filesystem", "Filesystem", "Block"],
        "data_source": [null, null, {"kind": "volumesnapshot", "name": "monday"}],
        "volume_attributes_class": ["", "gold"],
        "labels": [{}, {"a": "1"}, {"a": "2", "b": ""}],
        "annotations": [{}, {"note": "x"}],
        "force": [true, false],
    }))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn once_a_plan_is_applied_the_next_is_empty(
        starts_bound: bool,
        tasks in proptest::collection::vec(task(), 1..6),
    ) {
        let mut existing = if starts_bound { bound(json!({})) } else { objects([]) };
        for task in tasks {
            let plan = plan_for(&task, &existing);
            if plan.refusals.is_empty() && plan.missing.is_empty() {
                existing = applied(&existing, &plan);
                assert_empty(&plan_for(&task, &existing));
            }
        }
    }

    #[test]
    fn only_absent_deletes_and_nothing_shrinks(task in task()) {
        let before = bound(json!({}));
        let plan = plan_for(&task, &before);
        for step in plan.steps() {
            let patches = matches!(step.action.operation, Operation::Patch(_));
            prop_assert_eq!(patches, task["state"] != "absent");
        }
        for claim in applied(&before, &plan).iter() {
            prop_assert!(request(claim) >= capacity(claim));
        }
    }
}

#[test]
fn a_growth_is_lowered_only_if_it_is_ours_or_cannot_happen() {
    let lower = json!({"size": "3Gi"});
    let theirs = growing_to_5gi(json!({}));
    assert!(plan_for(&lower, &theirs).refusals[0].contains("someone else is growing it"));

    let statuses = json!({"storage": "ControllerResizeInfeasible"});
    let infeasible = growing_to_5gi(json!({"allocatedResourceStatuses": statuses}));
    assert_eq!(plan_for(&lower, &infeasible).steps().count(), 1);
    assert!(matches!(claims(&infeasible).assess(&key()), Verdict::Failed { .. }));
}

#[test]
fn a_volume_that_is_already_large_enough_is_not_refused() {
    let roomy = bound(json!({
        "spec": {"storageClassName": ""},
        "status": {"capacity": {"storage": "10Gi"}},
    }));
    let plan = plan_for(&json!({"size": "5Gi"}), &roomy);
    assert_empty(&plan);
    assert!(plan.warnings[0].contains("already gives it 10Gi"));
    assert!(plan_for(&json!({"size": "11Gi"}), &roomy).refusals[0].contains("no storage class"));
}

#[test]
fn a_new_attributes_class_is_waited_for() {
    let verdict = |status: Value| {
        let claim = bound(json!({"spec": {"volumeAttributesClassName": "gold"}, "status": status}));
        claims(&claim).assess(&key())
    };
    let infeasible = json!({"targetVolumeAttributesClassName": "gold", "status": "Infeasible"});
    assert!(matches!(verdict(json!({})), Verdict::Pending(_)));
    assert!(matches!(verdict(json!({"modifyVolumeStatus": infeasible})), Verdict::Failed { .. }));
    assert_eq!(verdict(json!({"currentVolumeAttributesClassName": "gold"})), Verdict::Done);
}
