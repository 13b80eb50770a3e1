//! Rules that span several options, for `#[schemars(transform = ...)]` on a struct.
//!
//! Each rule is plain JSON Schema. Its `description` is both its error message and
//! its documentation.

use schemars::{Schema, transform::Transform};
use serde_json::{Value, json};

use crate::text;

type Options = &'static [&'static str];

pub fn at_most_one_of(options: Options) -> impl Transform {
    let pairs = options.iter().enumerate().flat_map(|(index, first)| {
        options[index + 1..].iter().map(move |second| json!({"required": [first, second]}))
    });
    rule(json!({
        "description": format!("Give only one of {}.", text::all_of(options)),
        "not": {"anyOf": pairs.collect::<Vec<_>>()},
        "x-exclusive": options,
    }))
}

pub fn exactly_one_of(options: Options) -> impl Transform {
    rule(json!({
        "description": format!("Give exactly one of {}.", text::all_of(options)),
        "oneOf": each_given(options),
        "x-exclusive": options,
    }))
}

pub fn together(options: Options) -> impl Transform {
    rule(json!({
        "description": format!("Give {} together.", text::all_of(options)),
        "anyOf": [{"required": options}, {"not": {"anyOf": each_given(options)}}],
    }))
}

/// `needed` must be given whenever `option` is.
pub fn required_by(option: &'static str, needed: Options) -> impl Transform {
    rule(json!({
        "description": format!("With {option}, give {} too.", text::all_of(needed)),
        "anyOf": [{"required": needed}, {"not": {"required": [option]}}],
    }))
}

/// `needed` must be given whenever `option` is given as `value`.
pub fn required_if(option: &'static str, value: &Value, needed: Options) -> impl Transform + use<> {
    let condition = json!({"required": [option], "properties": {option: {"const": value}}});
    rule(json!({
        "description":
            format!("With {option}: {}, give {} too.", text::value(value), text::all_of(needed)),
        "anyOf": [{"required": needed}, {"not": condition}],
    }))
}

fn each_given(options: Options) -> Vec<Value> {
    options.iter().map(|option| json!({"required": [option]})).collect()
}

fn rule(rule: Value) -> impl Transform {
    move |schema: &mut Schema| {
        let rules = schema.ensure_object().entry("allOf").or_insert_with(|| json!([]));
        if let Value::Array(rules) = rules {
            rules.push(rule.clone());
        }
    }
}
