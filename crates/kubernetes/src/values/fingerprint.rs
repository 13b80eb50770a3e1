use ring::digest::{SHA256, digest};

/// Eight hexadecimal digits that stand for a text. These are in users' clusters: never change them.
pub fn fingerprint(text: &str) -> String {
    let bytes = digest(&SHA256, text.as_bytes());
    let head = bytes.as_ref()[..4].iter().fold(0, |head, byte| head << 8 | u32::from(*byte));
    format!("{head:08x}")
}
