//! Helpers for the planners' tests: building objects from JSON, and simulating writes to them.

#![expect(clippy::unwrap_used, reason = "it serves only tests")]

use std::rc::Rc;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use slipway_module::merge;

use crate::{
    client::{FIELD_MANAGER, Key, Object, Objects, Operation, Write},
    json::without_nulls,
    manage::Plan,
};

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn parse<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(without_nulls(json)).unwrap()
}

pub fn objects<K: Object>(objects: impl IntoIterator<Item = K>) -> Objects<K> {
    objects.into_iter().map(Rc::new).collect()
}

pub fn planned(planner: impl FnOnce(&mut Plan)) -> Plan {
    let mut plan = Plan::default();
    planner(&mut plan);
    plan
}

pub fn is_accepted(plan: &Plan) -> bool {
    plan.refusals.is_empty() && plan.missing.is_empty()
}

/// Fails unless the plan has no steps and no refusals.
pub fn assert_empty(plan: &Plan) {
    assert_eq!(plan.refusals, [""; 0]);
    assert_eq!(plan.steps().map(|step| &step.change).next(), None);
}

/// The stored objects after a run has applied the plan. If it is refused, only protections apply.
pub fn applied<K: Object + Serialize + DeserializeOwned + Clone>(
    before: &Objects<K>,
    plan: &Plan,
) -> Objects<K> {
    let taken = if is_accepted(plan) { usize::MAX } else { plan.protections.len() };
    after_writes(before, plan.steps().take(taken).map(|step| &step.action))
}

pub fn after_writes<'a, K: Object + Serialize + DeserializeOwned + Clone>(
    before: &Objects<K>,
    writes: impl IntoIterator<Item = &'a Write>,
) -> Objects<K> {
    let mut stored: Vec<K> = before.iter().cloned().collect();
    for write in writes {
        if let Some(lock) = &write.release {
            take(&mut stored, &lock.key);
        }
        let old = take(&mut stored, &write.key);
        let new = match &write.operation {
            Operation::Create(new) => written(json!({}), &new.parse().unwrap()),
            Operation::Replace(_, replacement) | Operation::Recreate(replacement) => {
                written(json!({}), &replacement.new)
            }
            Operation::Patch(patch) | Operation::Approve(patch) => {
                written(json!(old.unwrap()), patch)
            }
            Operation::Delete(_) | Operation::Orphan(_) => continue,
        };
        stored.push(parse(new));
    }
    objects(stored)
}

fn take<K: Object>(stored: &mut Vec<K>, key: &Key) -> Option<K> {
    stored.iter().position(|object| object.key() == *key).map(|at| stored.remove(at))
}

/// Merges in a write, and records the labels and annotations in it as ours.
fn written(mut object: Value, write: &Value) -> Value {
    let mut owned = object["metadata"]["managedFields"][0]["fieldsV1"].clone();
    for map in ["labels", "annotations"] {
        for key in write["metadata"][map].as_object().into_iter().flat_map(|map| map.keys()) {
            owned["f:metadata"][format!("f:{map}")][format!("f:{key}")] = json!({});
        }
    }
    merge(&mut object, write.clone());
    object["metadata"]["managedFields"] = json!([{"manager": FIELD_MANAGER, "fieldsV1": owned}]);
    object
}

/// Generates options: each is either omitted or set to one of its listed values.
pub fn options_from(choices: Value) -> impl Strategy<Value = Value> {
    let Value::Object(choices) = choices else { panic!("the choices are an object") };
    let each = choices.into_iter().map(|(name, values)| {
        let value = proptest::sample::select(values.as_array().unwrap().clone());
        proptest::option::weighted(0.6, value).prop_map(move |value| (name.clone(), json!(value)))
    });
    each.collect::<Vec<_>>().prop_map(|options| without_nulls(Value::from_iter(options)))
}
