//! The current state of one provisioner's objects in the cluster.

use std::rc::Rc;

use ipnet::IpNet;
use slipway_kubernetes::{
    client::{Filter, Key, Object, Objects, Reader},
    manage::{self, ObjectSettings, Plan, Slot},
    values::{MountOption, NamespaceName},
};
use slipway_module::Failure;

use super::{
    Mode, NfsOptions,
    access::OPENSHIFT_SECURITY,
    deletion_set::DeletionSet,
    kinds,
    names::{
        ALLOWED_CLIENTS, COMPONENT, Component, INSTANCE, MOUNT_OPTIONS, NAMESPACE_ANNOTATION,
        Names, SERVER_ADDRESS,
    },
    workload::{Workload, own_container},
};
use crate::{
    claim::Claim,
    class::{Class, backup_key},
    volume::Volume,
};

/// The objects that the provisioner and the server each have.
pub(super) struct ComponentObjects {
    pub(super) account: Slot,
    pub(super) role: Slot,
    pub(super) binding: Slot,
    pub(super) deployment: Slot,
}

impl ComponentObjects {
    fn read(reader: &Reader, key: Key) -> Result<Self, Failure> {
        Ok(Self {
            account: Slot::read(reader, kinds::SERVICE_ACCOUNT, key.clone())?,
            role: Slot::read(reader, kinds::ROLE, key.clone())?,
            binding: Slot::read(reader, kinds::ROLE_BINDING, key.clone())?,
            deployment: Slot::read(reader, kinds::DEPLOYMENT, key)?,
        })
    }
}

pub(super) struct ObservedProvisioner {
    pub(super) names: Names,
    pub(super) is_openshift: bool,
    pub(super) provisioner: ComponentObjects,
    pub(super) server: ComponentObjects,
    pub(super) service: Slot,
    pub(super) backing: Option<Rc<Claim>>,
    pub(super) cluster_role: Slot,
    pub(super) cluster_binding: Slot,
    /// All classes in the cluster.
    pub(super) classes: Objects<Class>,
    /// The claims and volumes that have the provisioner's label.
    claims: Objects<Claim>,
    volumes: Objects<Volume>,
    /// A different namespace in which a provisioner of the same name runs, if there is one.
    other_namespace: Option<String>,
}

impl ObservedProvisioner {
    pub(super) fn read(reader: &Reader, options: &NfsOptions) -> Result<Self, Failure> {
        let names = Names::new(options);
        let cluster_binding =
            Slot::read(reader, kinds::CLUSTER_ROLE_BINDING, names.cluster_role())?;
        let key = names.of(Component::Server);
        let (server, claims) =
            (ComponentObjects::read(reader, key.clone())?, reader.list(names.in_namespace())?);
        // If the plan depends on the backing claim, read it by name, since it may have lost its
        // label.
        let matters =
            options.mode() == Mode::InCluster || options.delete_data || server.deployment.is_ours();
        let backing = if matters {
            reader.get_all([&key])?.get_shared(&key)
        } else {
            claims.get_shared(&key)
        };
        Ok(Self {
            is_openshift: reader.serves_group(OPENSHIFT_SECURITY)?,
            provisioner: ComponentObjects::read(reader, names.of(Component::Provisioner))?,
            service: Slot::read(reader, kinds::SERVICE, key)?,
            cluster_role: Slot::read(reader, kinds::CLUSTER_ROLE, names.cluster_role())?,
            classes: reader.list(Filter::default())?,
            volumes: reader.list(names.in_cluster())?,
            other_namespace: other_namespace(reader, &names, &cluster_binding)?,
            cluster_binding,
            server,
            backing,
            claims,
            names,
        })
    }

    pub(super) fn objects(&self, component: Component) -> &ComponentObjects {
        if component == Component::Server { &self.server } else { &self.provisioner }
    }

    /// A component's objects. The Deployment comes first, so that removing them in order starts
    /// with it.
    pub(super) fn slots(&self, component: Component) -> Vec<&Slot> {
        let ComponentObjects { account, role, binding, deployment } = self.objects(component);
        if component == Component::Server {
            vec![deployment, &self.service, binding, role, account]
        } else {
            vec![deployment, &self.cluster_binding, &self.cluster_role, binding, role, account]
        }
    }

    /// A component's settings as they are deployed.
    pub(super) fn deployed(&self, component: Component) -> Workload {
        self.objects(component).deployment.stored.as_deref().map(Workload::of).unwrap_or_default()
    }

    /// The options that the provisioner mounts its share with, if there are any.
    pub(super) fn mount_options(&self) -> Option<Vec<MountOption>> {
        let annotations = self.provisioner.deployment.field("/spec/template/metadata/annotations");
        let options = annotations[MOUNT_OPTIONS].as_str()?.split(',');
        options.map(|option| option.to_owned().try_into().ok()).collect()
    }

    /// The name of the component's Deployment, if its template does not use the claim. Any of its
    /// pods that still use the claim are about to be stopped.
    pub(super) fn former_user_of(&self, component: Component, claim: &Key) -> Option<String> {
        let deployment = &self.objects(component).deployment;
        let mut volumes =
            deployment.field("/spec/template/spec/volumes").as_array().into_iter().flatten();
        let uses_it =
            volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim.name);
        (!uses_it).then(|| deployment.key.name.clone())
    }

    pub(super) fn server_address(&self) -> Option<&str> {
        self.service.field("/spec/clusterIP").as_str().filter(|ip| !matches!(*ip, "" | "None"))
    }

    /// The address that the server had when the backing claim was last written.
    pub(super) fn remembered_address(&self) -> Option<&str> {
        self.backing.as_ref()?.annotation(SERVER_ADDRESS)
    }

    pub(super) fn export_path(&self) -> Option<&str> {
        own_container(self.server.deployment.field("/spec/template/spec"))["args"][0].as_str()
    }

    pub(super) fn allowed_clients(&self) -> Vec<IpNet> {
        let stored = self.backing.as_ref().and_then(|claim| claim.annotation(ALLOWED_CLIENTS));
        stored.unwrap_or_default().split(',').filter_map(|range| range.parse().ok()).collect()
    }

    /// The classes that this collection created for the provisioner. This includes unlabelled ones:
    /// `storage_class` does not add the label, and in release 0.1 it could remove it.
    pub(super) fn own_classes(&self) -> impl Iterator<Item = &Class> {
        let served =
            self.classes.iter().filter(|class| class.provisioner == self.names.provisioner);
        served.filter(|class| match class.label(INSTANCE) {
            Some(owner) => owner == self.names.stem,
            None => manage::is_ours(&class.metadata) && self.cluster_binding.is_ours(),
        })
    }

    /// The names of the provisioner's other classes: all except `named`, its replacement backup,
    /// and the temporary class of `verify`.
    pub(super) fn own_classes_except(&self, named: &Key) -> Vec<&str> {
        let excluded = [
            named.name.clone(),
            backup_key(named).name,
            self.names.of(Component::Verification).name,
        ];
        self.own_classes()
            .map(Object::name)
            .filter(|name| !excluded.iter().any(|it| it == name))
            .collect()
    }

    /// Two provisioners with the same name would both serve every claim, each from its own share.
    pub(super) fn refuse_name_conflicts(&self, plan: &mut Plan) {
        let Names { provisioner, namespace, stem } = &self.names;
        if let Some(other_namespace) = &self.other_namespace {
            plan.refuse(format!(
                "The provisioner {provisioner} runs in namespace {other_namespace}, not \
                 {namespace}. Set namespace to that namespace, or give this provisioner another \
                 name and storage_class_name."
            ));
        }
        for slot in
            [Component::Provisioner, Component::Server].map(|each| self.slots(each)).concat()
        {
            if slot.label(INSTANCE).is_some_and(|owner| owner != stem) {
                let subject = slot.subject();
                plan.refuse(format!(
                    "The {subject} belongs to another provisioner. Choose another name."
                ));
            }
        }
    }

    /// The claims and volumes through which the provisioner has mounted a share, except `current`.
    /// They hold no data of their own, and finalizers ensure that they are deleted in the right
    /// order.
    pub(super) fn old_mounts(&self, current: Option<&Key>) -> DeletionSet<'_> {
        let prefix = format!("{}-", self.names.of(Component::Provisioner).name);
        let is_old = |name: &str, component: Option<&str>| {
            component == Some(Component::Provisioner.label())
                && name.starts_with(&prefix)
                && current.is_none_or(|current| current.name != name)
        };
        DeletionSet {
            claims: self.claims.iter().filter(|c| is_old(c.name(), c.label(COMPONENT))).collect(),
            volumes: self.volumes.iter().filter(|v| is_old(v.name(), v.label(COMPONENT))).collect(),
            classes: Vec::new(),
        }
    }
}

fn other_namespace(
    reader: &Reader,
    names: &Names,
    binding: &Slot,
) -> Result<Option<String>, Failure> {
    let home = binding.stored.as_ref().and_then(|binding| binding.annotation(NAMESPACE_ANNOTATION));
    let elsewhere = |home: &&str| *home != names.namespace && NamespaceName::check(home).is_ok();
    let Some(home) = home.filter(elsewhere) else { return Ok(None) };
    let key = Key::within(home, &names.of(Component::Provisioner).name);
    Ok(Slot::read(reader, kinds::DEPLOYMENT, key)?.stored.map(|_| home.to_owned()))
}
