//! Finds clients that mount the in-cluster server without going through the provisioner. They may
//! use any of its addresses or names, in a PersistentVolume of any kind or in a pod's inline
//! volume.

use serde_json::Value;
use slipway_kubernetes::client::{Dynamic, Filter, IfPermitted, Object, Objects, Reader};
use slipway_module::Failure;

use super::{
    kinds,
    names::{Component, INSTANCE},
    observed::ObservedProvisioner,
};
use crate::{
    class::Class,
    volume::Volume,
    workloads::{Controllers, PodSpec, PodView, is_of_deployment},
};

/// The server's addresses and Service names. Empty if neither the server nor its backing claim
/// exists.
#[derive(Default)]
pub(super) struct Hosts {
    addresses: Vec<String>,
    services: Vec<String>,
    namespace: String,
}

impl Hosts {
    pub(super) fn read(reader: &Reader, observed: &ObservedProvisioner) -> Result<Self, Failure> {
        let names = &observed.names;
        if !observed.service.is_ours() && observed.remembered_address().is_none() {
            return Ok(Self::default());
        }
        let own = names.of(Component::Server).name;
        let labels = names.pod_labels(Component::Server);
        let leads_to_it = |service: &&Dynamic| {
            let terms = service.body["spec"]["selector"].as_object();
            service.name() == own
                || terms.is_some_and(|it| it.iter().all(|(key, value)| labels[key] == *value))
        };
        let all: Objects<Dynamic> = reader.list_of(
            kinds::SERVICE,
            Filter { namespace: Some(names.namespace.clone()), ..Filter::default() },
        )?;
        let services: Vec<_> = all.iter().filter(leads_to_it).collect();
        let addresses = services
            .iter()
            .flat_map(|it| addresses_of(&it.body))
            .chain(observed.remembered_address());
        Ok(Self {
            addresses: addresses.map(str::to_ascii_lowercase).collect(),
            services: services.iter().map(|it| it.name().to_owned()).chain([own]).collect(),
            namespace: names.namespace.clone(),
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.services.is_empty()
    }

    pub(super) fn serve(&self, volume: &Volume) -> bool {
        volume.source_settings().any(|setting| self.appear_in(setting))
    }

    /// Whether `setting` mentions the server. Each driver has its own syntax, such as `host#share`
    /// or `host:/share`.
    pub(super) fn appear_in(&self, setting: &str) -> bool {
        let setting = setting.to_ascii_lowercase();
        let words = setting.split(|c: char| !c.is_ascii_alphanumeric() && !".-:".contains(c));
        let mut hosts =
            words.flat_map(|word| [word, word.rsplit_once(':').map_or(word, |(host, _)| host)]);
        hosts.any(|host| self.addresses.iter().any(|it| it == host) || self.is_service(host))
    }

    /// Matches `name` or `name.namespace`, optionally followed by `.svc` and the cluster's domain.
    fn is_service(&self, host: &str) -> bool {
        let mut parts = host.trim_end_matches('.').split('.');
        parts.next().is_some_and(|name| self.services.iter().any(|it| it == name))
            && parts.next().is_none_or(|namespace| namespace == self.namespace)
            && parts.next().is_none_or(|part| part == "svc")
    }
}

fn addresses_of(service: &Value) -> impl Iterator<Item = &str> {
    let list = |pointer| service.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    let balanced = list("/status/loadBalancer/ingress").flat_map(|it| [&it["ip"], &it["hostname"]]);
    let all = list("/spec/clusterIPs").chain(list("/spec/externalIPs")).chain(balanced);
    all.filter_map(Value::as_str).filter(|address| *address != "None")
}

/// The classes, controllers and pods that refer to the server, formatted for messages. `None` if
/// the account may not list all of them.
pub(super) fn read(
    reader: &Reader,
    observed: &ObservedProvisioner,
    hosts: &Hosts,
) -> Result<Option<Vec<String>>, Failure> {
    let (pods, controllers): (Objects<PodView>, _) = reader.together(|| {
        Ok((reader.list(Filter::default()).if_permitted()?, Controllers::read(reader, None)?))
    })?;
    let Some(controllers) = controllers.filter(|_| pods.is_known()) else { return Ok(None) };
    let mounts_it = |pod: &PodSpec| pod.inline_sources().any(|source| hosts.appear_in(source));

    // Skip the provisioner's own ReplicaSets, which briefly outlive its Deployment.
    let own = observed.names.of(Component::Provisioner);
    let mut controllers = controllers.whose_pods(mounts_it);
    controllers.retain(|it| {
        it.key.namespace != own.namespace || !is_of_deployment(it.kind, &it.key.name, &own.name)
    });
    let pods = pods.iter().filter(|pod| {
        mounts_it(&pod.spec)
            && !pod.has_finished()
            && pod.label(INSTANCE) != Some(&observed.names.stem)
    });
    let names_it = |class: &&Class| {
        class.provisioner != observed.names.provisioner
            && class.parameters.iter().flatten().any(|(_, value)| hosts.appear_in(value))
    };
    let classes = observed.classes.iter().filter(names_it).map(Object::subject);
    let controllers = controllers.iter().map(|it| format!("{} {}", it.kind, it.key));
    Ok(Some(controllers.chain(pods.map(Object::subject)).chain(classes).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_is_recognised_in_any_form_and_no_other_is() {
        let hosts = Hosts {
            addresses: vec!["10.96.0.5".into(), "fd00::5".into()],
            services: vec!["files".into()],
            namespace: "nfs".into(),
        };
        for setting in [
            "10.96.0.5",
            "10.96.0.5#share#pvc-1#",
            "10.96.0.5:/exports",
            "nfs://10.96.0.5:2049/a",
            "[FD00::5]:/a",
            "files",
            "files.nfs.svc",
            "Files.nfs.svc.cluster.local./share",
        ] {
            assert!(hosts.appear_in(setting), "{setting}");
        }
        for setting in
            ["10.96.0.50", "110.96.0.5", "fd00::50", "files.other.svc", "files.nfs.example.com", ""]
        {
            assert!(!hosts.appear_in(setting), "{setting}");
        }
    }
}
