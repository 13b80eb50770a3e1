use serde_json::{Value, json};
use slipway_kubernetes::values::sha256_prefix;

use super::python_json;

/// The suffix that `append_hash` gives a ConfigMap's or a Secret's name. It must equal that of
/// kubernetes.core, which covers neither `binaryData` nor `stringData`.
pub(crate) fn content_hash(definition: &Value, name_field: &str) -> String {
    let field = |name: &str| definition.get(name).cloned().unwrap_or_else(|| json!(""));
    let mut fields = vec![
        ("data", field("data")),
        ("kind", field("kind")),
        (name_field, definition["metadata"][name_field].clone()),
    ];
    if definition["kind"] == "Secret" {
        fields.push(("type", field("type")));
    }
    let members = fields.iter().map(|(key, it)| format!("\"{key}\":{}", python_json::sorted(it)));
    let hash = sha256_prefix(&format!("{{{}}}", members.collect::<Vec<_>>().join(",")));
    // Vowels, and digits that look like them, are replaced so that no word can form.
    let replaced = |c| "013ae".find(c).and_then(|at| "ghkmt".chars().nth(at)).unwrap_or(c);
    hash.chars().take(10).map(replaced).collect()
}
