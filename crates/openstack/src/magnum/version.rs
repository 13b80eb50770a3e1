//! Magnum's API microversions.

/// The N of microversion 1.N.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Version(pub(crate) u32);

/// A feature's name for messages, and the microversion that it needs.
#[derive(Clone, Copy)]
pub(crate) struct Feature(&'static str, u32);

impl Feature {
    pub(crate) const RESIZE: Self = Self("a change of node_count", 7);
    pub(crate) const UPGRADE: Self = Self("an upgrade", 8);
    pub(crate) const GROUPS: Self = Self("node groups", 9);
    pub(crate) const MASTERS: Self = Self("a change of master_count", 11);
    pub(crate) const NO_NODES: Self = Self("node_count: 0", 10);
    pub(crate) const NODE_LABELS_AND_TAINTS: Self = Self("node_labels and node_taints", 14);
}

impl Version {
    pub(super) const NEWEST_KNOWN: u32 = 14;

    pub(crate) fn allows(self, Feature(what, needed): Feature) -> Result<(), String> {
        if self.0 >= needed {
            return Ok(());
        }
        Err(format!(
            "This cloud's Magnum is too old for {what}: it has API version 1.{}, and 1.{needed} is needed.",
            self.0
        ))
    }
}
