//! Guards an image registry on `emptyDir`, which loses its images when its pod is deleted.

use slipway_kubernetes::client::{Filter, Objects, Pod, PodSpec, Reader};
use slipway_module::Failure;

const NAMESPACE: &str = "openshift-image-registry";
const VOLUME: &str = "registry-storage";

#[derive(Default)]
pub(crate) struct Registry(Objects<Pod>);

impl Registry {
    pub(crate) fn read(reader: &Reader) -> Result<Self, Failure> {
        let filter = Filter { namespace: Some(NAMESPACE.to_owned()), ..Filter::default() };
        Ok(Self(reader.list(filter)?))
    }

    pub(crate) fn reason_not_to_drain(&self, node: &str) -> Option<String> {
        self.ephemeral_pods().any(|it| it.node_name.as_deref() == Some(node)).then(|| {
            format!(
                "Draining {node} would erase the image registry's images, which are on its emptyDir. \
                 Copy those that you need to another registry, and drain the node yourself with oc \
                 adm drain --ignore-daemonsets --delete-emptydir-data."
            )
        })
    }

    pub(crate) fn reason_not_to_upgrade(&self) -> Option<String> {
        self.ephemeral_pods().next().map(|_| {
            "An upgrade would erase the image registry's images, which are on emptyDir. Copy those \
             that you need to another registry, and set ephemeral_registry, or the role's \
             ocp_install_ephemeral_registry, to true."
                .to_owned()
        })
    }

    fn ephemeral_pods(&self) -> impl Iterator<Item = &PodSpec> {
        let specs = self.0.iter().map(|pod| &pod.spec);
        specs.filter(|pod| pod.volumes.iter().any(|it| it.name == VOLUME && it.empty_dir.is_some()))
    }
}
