use serde_json::Value;

/// Merges `over` into `base`. Dictionaries merge recursively, and any other value replaces the old
/// one. Nulls are kept, because in a patch they delete a key.
pub fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
