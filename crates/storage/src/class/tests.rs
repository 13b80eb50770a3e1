use proptest::prelude::*;
use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Key, Operation},
    manage::Plan,
    testing::{after_writes, assert_empty, objects, options_from, parse, planned, seeded},
};

use super::*;

fn plan_for(options: &Value, classes: &Objects<Class>) -> Plan {
    planned(|into| plan(&Key::global("fast"), &parse(options.clone()), classes, into))
}

/// Plans again after each write, as the driver does.
fn converged(task: &Value, mut classes: Objects<Class>) -> Objects<Class> {
    for _ in 0..10 {
        let plan = plan_for(task, &classes);
        classes = after_writes(&classes, plan.steps().next().map(|step| &step.action));
    }
    classes
}

fn legacy_default() -> Class {
    parse(json!({
        "metadata": {"name": "old", "annotations": {LEGACY_DEFAULT_ANNOTATION: "true"}},
        "provisioner": "example.com/old",
    }))
}

fn tasks() -> impl Strategy<Value = Vec<Value>> {
    let zones = |zones| json!([{"match_label_expressions": [{"key": "zone", "values": zones}]}]);
    let task = options_from(json!({
        "state": ["present", "present", "present", "absent"],
        "provisioner": ["example.com/a", "example.com/b"],
        "parameters": [{}, {"type": "ssd"}, {"type": "hdd", "iops": "5"}],
        "reclaim_policy": ["Delete", "Retain"],
        "volume_binding_mode": ["Immediate", "WaitForFirstConsumer"],
        "allow_volume_expansion": [true, false],
        "mount_options": [[], ["hard", "ro"], ["ro", "hard"]],
        "allowed_topologies": [[], zones(["a", "b"]), zones(["b", "c"])],
        "default": [true, false],
        "replace": [true, true, false],
        "labels": [{}, {"a": "1"}, {"a": "2", "b": ""}],
        "annotations": [{}, {"note": "x"}],
    }));
    proptest::collection::vec(task, 1..6)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn once_a_plan_is_applied_the_next_is_empty(tasks in tasks()) {
        let mut classes = objects([legacy_default()]);
        for task in tasks {
            let plan = plan_for(&task, &classes);
            if plan.refusals.is_empty() {
                classes = converged(&task, classes);
                prop_assert!(classes.lacks(&backup_key(&Key::global("fast"))));
                assert_empty(&plan_for(&task, &classes));
                prop_assert!(classes.iter().filter(|class| is_default(class)).count() <= 1);
            }
        }
    }

    #[test]
    fn a_class_is_replaced_or_deleted_only_on_request(tasks in tasks()) {
        let mut classes = objects([legacy_default()]);
        for task in tasks {
            let plan = plan_for(&task, &classes);
            for step in plan.steps() {
                match step.action.operation {
                    Operation::Replace(..) => prop_assert_eq!(&task["replace"], true),
                    Operation::Delete(_) => prop_assert_eq!(&task["state"], "absent"),
                    _ => {}
                }
            }
            if plan.refusals.is_empty() {
                classes = converged(&task, classes);
            }
        }
    }
}

#[test]
fn a_replacement_keeps_what_the_task_does_not_mention() {
    let before = objects([parse::<Class>(json!({
        "metadata": {"name": "fast", "labels": {"theirs": "1"}, "uid": "1"},
        "provisioner": "example.com/a",
        "parameters": {"type": "ssd", "iops": "5"},
        "mountOptions": ["hard"],
    }))]);
    let task = json!({"parameters": {"type": "ssd"}, "replace": true});
    let after = json!(converged(&task, before).iter().next());
    assert_eq!(after["parameters"], json!({"type": "ssd"}));
    assert_eq!(after["mountOptions"], json!(["hard"]));
    assert_eq!(after["metadata"]["labels"], json!({"theirs": "1"}));
    assert_eq!(after["metadata"]["uid"], Value::Null);
}

#[test]
fn a_class_that_changed_after_its_backup_was_made_is_backed_up_again() {
    let class = |option: &str| {
        parse::<Class>(
            json!({"metadata": {"name": "fast"}, "provisioner": "a", "mountOptions": [option]}),
        )
    };
    let task = json!({"provisioner": "b", "replace": true});
    let before = objects([class("hard")]);
    let locked =
        after_writes(&before, plan_for(&task, &before).steps().next().map(|it| &it.action));
    let backup = locked.get(&backup_key(&Key::global("fast"))).unwrap().clone();

    let edited = objects([class("soft"), backup]);
    let next = plan_for(&task, &edited);
    assert!(matches!(next.steps().next().unwrap().action.operation, Operation::Recreate(_)));
}
