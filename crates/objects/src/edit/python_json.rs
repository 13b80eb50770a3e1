use serde_json::Value;

/// Compact JSON with sorted keys and only ASCII, as kubernetes.core stores and hashes it.
pub(super) fn sorted(value: &Value) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    let mut ascii = String::new();
    for c in value.to_string().chars() {
        if c <= '~' {
            ascii.push(c);
        } else {
            ascii.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    ascii
}
