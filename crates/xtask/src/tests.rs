use std::fs;

use serde_json::Value;
use slipway_module::schema::Spec;

use crate::{COLLECTION, collection_root, describe, files};

#[test]
fn generated_files_are_current() {
    for (path, contents) in files::all().unwrap() {
        let committed = fs::read_to_string(collection_root().join(&path)).unwrap_or_default();
        assert!(committed == contents, "{path} is out of date: run `make generate`");
    }
}

#[test]
fn no_generated_file_outlives_its_module() {
    let generated = files::all().unwrap();
    for folder in [
        "plugins/modules",
        "plugins/action",
        "plugins/doc_fragments",
        "crates/binaries/src/bin",
        "crates/slipway/schemas",
    ] {
        for entry in fs::read_dir(collection_root().join(folder)).unwrap() {
            let path = format!("{folder}/{}", entry.unwrap().file_name().display());
            assert!(
                generated.contains_key(&path) || path.ends_with("__pycache__"),
                "remove {path}"
            );
        }
    }
}

#[test]
fn every_example_is_valid() {
    for module in slipway::modules() {
        let tasks: Vec<Value> = serde_saphyr::from_str(module.examples).unwrap();
        assert!(!tasks.is_empty(), "{} has no examples", module.name);
        for task in tasks {
            let options = task[format!("{COLLECTION}.{}", module.name)].clone();
            assert_eq!(module.check_args(options), Ok(()), "{}", task["name"]);
        }
    }
}

#[test]
fn everything_is_described() {
    fn check(path: &str, spec: Spec<'_>) {
        for (name, option) in spec.options().chain(spec.elements().options()) {
            let path = format!("{path}.{name}");
            assert!(!option.paragraphs().is_empty(), "{path} has no doc comment");
            check(&path, option);
        }
    }
    for module in slipway::modules() {
        check(module.name, Spec::new(&(module.args_schema)()));
        check(module.name, Spec::new(&(module.output_schema)()));
    }
    for role in slipway::roles() {
        check(role.name, Spec::new(&(role.variables_schema)()));
    }
}

#[test]
fn code_spans_survive_parentheses() {
    assert_eq!(describe::markup("`a` or `b in (c)`."), r"C(a) or V(b in (c\)).");
}
