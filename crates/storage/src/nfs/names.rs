//! The names and labels of a provisioner's objects. They are in users' clusters: never change one.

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
/// On the cluster role binding: where the provisioner runs.
pub(super) const HOME: &str = "slipway.infra/namespace";
/// On the backing claim, which outlives the Service: the address that volumes know the server by.
pub(super) const SERVER_ADDRESS: &str = "slipway.infra/server-address";
/// On the backing claim: the option of that name, with commas between its ranges.
pub(super) const ALLOWED_CLIENTS: &str = "slipway.infra/allowed-clients";
/// On the cluster role binding, during a takeover from Helm: the class's settings, as JSON.
pub(super) const ADOPTED_CLASS: &str = "slipway.infra/adopted-class";
/// On the provisioner's pod. A pod mounts its volume once, so a change here must replace it.
pub(super) const MOUNT_OPTIONS: &str = "slipway.infra/mount-options";

/// Leaves room in 63 characters for the longest prefix or suffix.
const LONGEST_STEM: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Component {
    Provisioner,
    Server,
    /// The scratch objects of `verify`.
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

    /// The name that a component's objects share, each being of another kind.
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

    /// What the provisioner itself calls the Endpoints object of its leader election.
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

/// The provisioner's name if that will do in an object's, and otherwise a form of it that is still
/// unique.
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
