use serde_json::Value;

/// Lays `over` on `base`. Dictionaries merge key by key at every depth, and anything else replaces.
/// Nulls are kept, since in a patch they remove.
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
