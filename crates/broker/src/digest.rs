use std::{
    fmt::{self, Display},
    hash::{Hash, Hasher},
};

use ring::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};

/// The SHA-256 of a value, which names it without showing the secrets in it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(value: &impl Hash) -> Self {
        let mut hasher = Sha256(Context::new(&SHA256));
        value.hash(&mut hasher);
        let mut digest = Self::default();
        digest.0.copy_from_slice(hasher.0.finish().as_ref());
        digest
    }
}

/// Shows only the start, which is enough to tell files apart.
impl Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0[..4].iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// `Hash` marks where each string and list ends, so different values give different input.
struct Sha256(Context);

impl Hasher for Sha256 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("only the whole digest is used")
    }
}
