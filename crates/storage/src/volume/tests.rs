use proptest::prelude::*;
use serde_json::{Value, json};
use slipway_kubernetes::testing::{
    applied, assert_empty, is_accepted, objects, options_from, parse, planned, seeded,
};
use slipway_module::merge;

use super::*;

fn plan_for(options: &Value, existing: &Objects<Volume>) -> Plan {
    let existing = existing.shared().cloned().collect();
    let volumes = Volumes { existing, namespace: "shop".to_owned(), ..Volumes::default() };
    planned(|plan| volumes.plan(&Key::global("data"), &parse(options.clone()), plan))
}

fn volume(phase: &str, spec: Value) -> Objects<Volume> {
    let mut volume = json!({
        "metadata": {"name": "data"},
        "spec": {
            "capacity": {"storage": "2Gi"},
            "accessModes": ["ReadWriteOnce"],
            "nfs": {"server": "files", "path": "/a"},
            "claimRef": {"namespace": "shop", "name": "first", "uid": "1"},
        },
        "status": {"phase": phase},
    });
    merge(&mut volume["spec"], spec);
    objects([parse(volume)])
}

fn task() -> impl Strategy<Value = Value> {
    let on_node = json!({"required": {"node_selector_terms": [
        {"match_expressions": [{"key": "host", "operator": "In", "values": ["b", "a"]}]},
    ]}});
    options_from(json!({
        "state": ["present", "present", "present", "absent"],
        "size": ["1Gi", "2048Mi", "2Gi", "3G"],
        "access_modes": [["ReadWriteOnce"], ["ReadWriteMany", "ReadWriteOnce"]],
        "storage_class": ["", "", "slow"],
        "reclaim_policy": ["Retain", "Delete"],
        "mount_options": [[], ["hard", "ro"], ["ro", "hard"]],
        "volume_mode": ["Filesystem"],
        "node_affinity": [on_node],
        "claim": [{"name": "first"}, {"namespace": "shop", "name": "second"}],
        "nfs": [
            {"server": "files", "path": "/a"},
            {"server": "files", "path": "/a", "read_only": false},
            {"server": "files", "path": "/b"},
        ],
        "rebind": [true, false, false],
        "labels": [{}, {"a": "1"}, {"b": "2"}],
    }))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn once_a_plan_is_applied_the_next_is_empty(
        start in proptest::option::of(proptest::sample::select(vec!["Bound", "Released"])),
        tasks in proptest::collection::vec(task(), 1..6),
    ) {
        let mut volumes = start.map_or_else(|| objects([]), |phase| volume(phase, json!({})));
        for task in tasks {
            let plan = plan_for(&task, &volumes);
            if is_accepted(&plan) {
                volumes = applied(&volumes, &plan);
                assert_empty(&plan_for(&task, &volumes));
            }
        }
    }

    #[test]
    fn no_task_takes_a_bound_volume_from_its_claim(task in task()) {
        let before = volume("Bound", json!({}));
        let after = applied(&before, &plan_for(&task, &before));
        let [before, after] = [&before, &after].map(|all| all.iter().next().unwrap());
        prop_assert_eq!(after.ownership(), before.ownership());
        let [before, after] = [before, after].map(VolumeSettings::of);
        prop_assert!(after.size >= before.size);
        prop_assert_eq!(after.access_modes, before.access_modes);
        prop_assert_eq!(after.storage_class, before.storage_class);
    }

    #[test]
    fn no_task_has_a_released_volume_erased(task in task()) {
        let before = volume("Released", json!({}));
        let after = applied(&before, &plan_for(&task, &before));
        prop_assert!(after.iter().all(|volume| !VolumeSettings::of(volume).erases_data()));
    }
}

#[test]
fn retain_is_a_protection_whatever_else_the_task_asks() {
    let erasing = volume("Bound", json!({"persistentVolumeReclaimPolicy": "Delete"}));
    for mut task in [
        json!({"state": "absent"}),
        json!({"rebind": true, "claim": {"name": "second"}}),
        json!({"size": "1Gi"}),
    ] {
        task["reclaim_policy"] = "Retain".into();
        let plan = plan_for(&task, &erasing);
        assert!(!is_accepted(&plan));
        assert!(applied(&erasing, &plan).iter().map(Volume::erases_data).eq([false]));
    }
}

#[test]
fn rebinding_needs_both_the_claim_and_the_word() {
    let released = volume("Released", json!({}));
    for half in [json!({"claim": {"name": "first"}}), json!({"rebind": true})] {
        assert!(plan_for(&half, &released).refusals[0].contains("set both claim and rebind"));
    }
    let plan = plan_for(&json!({"claim": {"name": "second"}, "rebind": true}), &released);
    let after = applied(&released, &plan);
    let ownership = after.iter().next().unwrap().ownership();
    assert_eq!(ownership, Ownership::Reserved(Key::within("shop", "second")));
}
