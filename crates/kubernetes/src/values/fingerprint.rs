use ring::digest::{SHA256, digest};

/// A hash of the text, as eight hex digits. It is stored in users' clusters: never change it.
pub fn fingerprint(text: &str) -> String {
    let bytes = digest(&SHA256, text.as_bytes());
    let head = bytes.as_ref()[..4].iter().fold(0, |head, byte| head << 8 | u32::from(*byte));
    format!("{head:08x}")
}
