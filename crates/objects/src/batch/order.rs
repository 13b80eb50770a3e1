//! The order of the writes, and which objects must be ready before the later ones are written.

use slipway_kubernetes::client::Object;

use super::{Batch, Entry};
use crate::target::{CRD, NAMESPACE};

impl Batch<'_> {
    /// The entries' indexes. Namespaces and kinds are created before what needs them.
    pub(super) fn write_order(&self, entries: &[Entry]) -> Vec<usize> {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        if !self.intent.removes() {
            let first = [NAMESPACE, CRD];
            let rank = |entry: &Entry| first.iter().position(|id| *id == entry.target.kind.id());
            order.sort_by_key(|index| rank(&entries[*index]).unwrap_or(first.len()));
        }
        order
    }

    /// Splits the order into groups that are written side by side.
    pub(super) fn groups<'a>(&self, entries: &'a [Entry], order: &'a [usize]) -> Vec<&'a [usize]> {
        let go_together = |a: &usize, b: &usize| {
            let [a, b] = [&entries[*a], &entries[*b]];
            a.target.kind.id() == b.target.kind.id()
                && (a.target.place == b.target.place || self.intent.removes() || !is_rolled_out(a))
        };
        order.chunk_by(go_together).collect()
    }

    /// Whether later groups wait for the entry. kubernetes.core waits for one object at a time, and
    /// tasks rely on that to start an operator before its objects, and to delete it after them.
    pub(super) fn is_gate(&self, entry: &Entry) -> bool {
        let kind = entry.target.kind.id();
        if self.intent.removes() {
            let has_finalizers =
                entry.stored.as_ref().is_some_and(|it| it.metadata().finalizers.is_some());
            // A volume waits for its claim, and a claim for its pods, which may be later in the list.
            let is_storage = matches!(kind, ("", "PersistentVolume" | "PersistentVolumeClaim"));
            let lingers = has_finalizers && !is_storage || [NAMESPACE, CRD].contains(&kind);
            return self.wait.wait && lingers;
        }
        kind == CRD || self.wait.has_condition() || self.wait.wait && is_rolled_out(entry)
    }
}

fn is_rolled_out(entry: &Entry) -> bool {
    matches!(
        entry.target.kind.id(),
        ("apps", "DaemonSet" | "Deployment" | "StatefulSet") | ("", "Pod")
    )
}
