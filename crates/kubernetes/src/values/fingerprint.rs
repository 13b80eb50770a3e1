use ring::digest::{SHA256, digest};

/// A hash of the text, as eight hex digits. It is stored in users' clusters: never change it.
pub fn fingerprint(text: &str) -> String {
    sha256_prefix(text)[..8].to_owned()
}

/// The first sixteen hex digits of the text's SHA-256.
pub fn sha256_prefix(text: &str) -> String {
    let bytes = digest(&SHA256, text.as_bytes());
    let head = bytes.as_ref()[..8].iter().fold(0, |head, byte| head << 8 | u64::from(*byte));
    format!("{head:016x}")
}
