//! The names and labels of a provisioner's objects. They are stored in users' clusters: never
//! change them.

use serde_json::{Value, json};
use slipway_kubernetes::{
    client::{Filter, Key},
    manage::Metadata,
    values::fingerprint,
};

use super::NfsOptions;

/// Which provisioner an object belongs to.
pub(super) const INSTANCE: &str = slipway_kubernetes::manage::NFS_PROVISIONER_LABEL;
pub(super) const COMPONENT: &str = "slipway.infra/component";
/// On the cluster role binding: the namespace in which the provisioner runs.
pub(super) const NAMESPACE_ANNOTATION: &str = "slipway.infra/namespace";
/// On the backing claim, which outlives the Service: the server address that volumes mount.
pub(super) const SERVER_ADDRESS: &str = "slipway.infra/server-address";
/// On the backing claim: the `allowed_clients` option, as comma-separated ranges.
pub(super) const ALLOWED_CLIENTS: &str = "slipway.infra/allowed-clients";
/// On the cluster role binding, during a takeover from Helm: the class's settings, as JSON.
pub(super) const ADOPTED_CLASS: &str = "slipway.infra/adopted-class";
/// On the provisioner's pod template. A pod mounts its volume only at start, so a change of mount
/// options must replace the pod.
pub(super) const MOUNT_OPTIONS: &str = "slipway.infra/mount-options";

/// Leaves room for the longest prefix or suffix within the limit of 63 characters.
const LONGEST_STEM: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Component {
    Provisioner,
    Server,
    /// The temporary objects of `verify`.
    Verification,
}

impl Component {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Provisioner => "provisioner",
            Self::Server => "server",
            Self::Verification => "verify",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Names {
    pub(super) provisioner: String,
    pub(super) namespace: String,
    pub(super) stem: String,
}

impl Names {
    pub(super) fn new(options: &NfsOptions) -> Self {
        Self {
            provisioner: options.name.to_string(),
            namespace: options.namespace.to_string(),
            stem: stem(&options.name),
        }
    }

    /// The name that a component's objects share. They are all of different kinds.
    pub(super) fn of(&self, component: Component) -> Key {
        let stem = &self.stem;
        let name = match component {
            Component::Provisioner => format!("{stem}-provisioner"),
            Component::Server => format!("nfs-server-{stem}"),
            Component::Verification => format!("{stem}-provisioner-verify"),
        };
        Key::within(&self.namespace, &name)
    }

    pub(super) fn cluster_role(&self) -> Key {
        Key::global(&format!("slipway-nfs-provisioner-{}", self.stem))
    }

    pub(super) fn network_policy(&self) -> Key {
        Key::within(&self.namespace, &format!("{}-clients", self.of(Component::Server).name))
    }

    /// The claim through which the provisioner mounts a share. A volume's source is immutable, so
    /// each share gets a name of its own.
    pub(super) fn mount(&self, share: &str) -> Key {
        Key::within(&self.namespace, &format!("{}-provisioner-{}", self.stem, fingerprint(share)))
    }

    /// The name that the provisioner gives to its leader election Endpoints object.
    pub(super) fn election(&self) -> Key {
        Key::within(&self.namespace, &self.provisioner.replace('/', "-"))
    }

    pub(super) fn marked(&self, component: Component, metadata: &Metadata) -> Metadata {
        let ours = metadata.clone().managed_by_us();
        ours.labelled(INSTANCE, &self.stem).labelled(COMPONENT, component.label())
    }

    pub(super) fn pod_labels(&self, component: Component) -> Value {
        json!({INSTANCE: self.stem, COMPONENT: component.label()})
    }

    pub(super) fn in_cluster(&self) -> Filter {
        Filter { labels: Some(format!("{INSTANCE}={}", self.stem)), ..Filter::default() }
    }

    pub(super) fn in_namespace(&self) -> Filter {
        Filter { namespace: Some(self.namespace.clone()), ..self.in_cluster() }
    }
}

/// The base for object names: the provisioner's name if it is usable as it is, and otherwise a
/// simplified form with a hash that keeps it unique.
fn stem(name: &str) -> String {
    let plain = name.to_ascii_lowercase().replace(['.', '/', '_'], "-");
    if plain == name && name.len() <= LONGEST_STEM {
        return plain;
    }
    let fingerprint = fingerprint(name);
    let room = LONGEST_STEM - fingerprint.len() - 1;
    format!("{plain:.room$}-{fingerprint}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_stay_as_released() {
        assert_eq!(stem("nfs-client"), "nfs-client");
        assert_eq!(stem("example.com/nfs"), "example-com-nfs-aa321168");
        assert_eq!(
            stem("k8s-sigs.io/nfs-subdir-external-provisioner"),
            "k8s-sigs-io-nfs-subdir-external-a444eccf"
        );
    }
}
