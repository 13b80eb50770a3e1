//! Checks that no arguments can make a module panic.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Map, Value, json};
use slipway_module::schema::Spec;

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        "\\PC{0,12}",
        "[-+.0-9e_]{1,25}(Ki|Gi|Ei|E|m|GB)?",
        r#"[\[\]{}'"\\:,= a1~$/\n]{0,16}"#,
        select(&["absent", "RWX", "yes", "a", "a/b", "10.0.0.1", "é"][..]).prop_map(String::from),
    ]
}

/// Most keys are real option names, so that the values get past the check for unknown options.
fn object(keys: Vec<String>, value: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
    let key = prop_oneof![9 => select(keys), 1 => text()];
    vec((key, value), 0..4).prop_map(|pairs| Map::from_iter(pairs).into())
}

fn value(keys: Vec<String>) -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        1 => select(vec![json!(null), json!(true), json!(0), json!(u64::MAX), json!(1e308)]),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        6 => text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::from), object(keys.clone(), inner)]
    })
}

fn option_names(spec: Spec<'_>, names: &mut Vec<String>) {
    for (name, option) in spec.options().chain(spec.elements().options()) {
        names.extend(option.aliases().chain([name]).map(String::from));
        option_names(option, names);
    }
}

#[test]
fn arbitrary_json_is_taken_or_refused() {
    for module in slipway::modules() {
        let mut keys = Vec::new();
        option_names(Spec::new(&(module.args_schema)()), &mut keys);
        let examples: Vec<Value> = serde_saphyr::from_str(module.examples).unwrap();
        let valid =
            examples.iter().map(|task| task[format!("slipway.infra.{}", module.name)].clone());
        let start = select(valid.chain([json!({})]).collect::<Vec<_>>());

        let seed = RngSeed::Fixed(1);
        let config =
            Config { cases: 200, rng_seed: seed, failure_persistence: None, ..Config::default() };
        let arguments = (start, object(keys.clone(), value(keys)));
        let outcome = TestRunner::new(config).run(&arguments, |(mut options, changes)| {
            for (key, value) in changes.as_object().unwrap() {
                options[key] = value.clone();
            }
            let refusal = module.check_args(options).err().map(|failure| failure.to_string());
            prop_assert_ne!(refusal.as_deref(), Some(""));
            Ok(())
        });
        assert_eq!(outcome, Ok(()), "{}", module.name);
    }
}
