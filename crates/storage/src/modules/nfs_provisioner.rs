use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slipway_kubernetes::{
    client::{Cluster, Reader, Write},
    manage::{Plan, Wait},
    values::Name,
};
use slipway_module::{Aside, Changes, Failure, Module, Resource, State, Verdict, WaitPolicy};

use crate::nfs::{self, Installation, Member, Mode, NfsOptions, Removal};

/// Provide ReadWriteMany storage from an NFS share
///
/// Deploys nfs-subdir-external-provisioner and a storage class, on Kubernetes or OpenShift. Each
/// claim of that class gets its own directory on the share. With `external_server`, an existing
/// share is used. Without it, the module also deploys an NFS server, backed by a ReadWriteOnce
/// claim.
///
/// The module waits until the pods have rolled out, and reports the cause if they do not. It
/// repairs objects that were edited or deleted by hand.
///
/// The in-cluster server gives root access to the whole share to any client that can reach it, so a
/// network policy allows the nodes and blocks pods.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct NfsProvisioner {
    #[serde(flatten)]
    options: NfsOptions,
    /// `absent` removes everything except the namespace and the backing claim. Set `delete_data` to
    /// remove the backing claim too. Nothing on an external share is deleted.
    #[serde(default)]
    state: State,
    /// Test the provisioner by binding a temporary claim and deleting it again. The test is not
    /// reported as a change, and is skipped in check mode. This option implies `wait`.
    #[serde(default)]
    verify: bool,
    #[serde(flatten)]
    wait: Wait,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Output {
    /// `external` or `in_cluster`.
    mode: Mode,
    /// The NFS server that nodes mount. In check mode, a new Service's address is
    /// `(not yet known)`. Null with `state: absent`.
    server: Option<String>,
    /// The path that nodes mount. For the in-cluster server it is `/`, unless `mount_options`
    /// selects NFSv3. Null with `state: absent`.
    path: Option<String>,
    /// The storage class that claims should use.
    storage_class_name: Name,
    /// The objects that make up the provisioner. With `state: absent`, the objects that are kept.
    objects: Vec<Reported>,
}

#[derive(Serialize, JsonSchema)]
struct Reported {
    /// The object's kind, such as `Deployment`.
    kind: &'static str,
    /// The object's namespace, if it has one.
    namespace: Option<String>,
    /// The object's name.
    name: String,
    /// Whether the object was changed.
    changed: bool,
}

pub(crate) enum Observed {
    Present(Box<Installation>),
    Absent(Box<Removal>),
}

impl Module for NfsProvisioner {
    const NAME: &'static str = "nfs_provisioner";
    const EXAMPLES: &'static str = include_str!("nfs_provisioner.yml");
}

impl Resource for NfsProvisioner {
    type Api = Cluster;
    type Output = Output;
    type Observed = Observed;
    type Action = Write;

    fn observe(&self, reader: &Reader) -> Result<Observed, Failure> {
        let (options, waits) = (&self.options, self.wait_policy().until_usable);
        Ok(match self.state {
            State::Present => Observed::Present(Installation::read(reader, options, waits)?.into()),
            State::Absent => Observed::Absent(Removal::read(reader, options, waits)?.into()),
        })
    }

    fn plan(&self, observed: &Observed) -> Plan {
        match observed {
            Observed::Present(installation) => installation.plan(&self.options),
            Observed::Absent(removal) => removal.plan(&self.options),
        }
    }

    fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        match observed {
            Observed::Present(installation) => installation.assess(),
            Observed::Absent(removal) => removal.assess(),
        }
    }

    fn verify(&self, observed: &Observed, aside: &mut Aside<'_, Cluster>) -> Result<(), Failure> {
        match observed {
            Observed::Present(installation) if self.verify => {
                nfs::verify::run(installation, self.wait_policy().timeout, aside)
            }
            _ => Ok(()),
        }
    }

    fn report(&self, observed: &Observed, changes: &Changes) -> Output {
        let (share, members) = match observed {
            Observed::Present(installation) => (Some(installation.share()), installation.members()),
            Observed::Absent(removal) => (None, removal.members()),
        };
        let reported = |Member { kind, key, subject }| Reported {
            kind,
            namespace: key.namespace,
            name: key.name,
            changed: changes.touch(&subject),
        };
        Output {
            mode: self.options.mode(),
            server: share.map(|(server, _)| server.to_owned()),
            path: share.map(|(_, path)| path.to_owned()),
            storage_class_name: self.options.class_name(),
            objects: members.into_iter().map(reported).collect(),
        }
    }

    fn wait_policy(&self) -> WaitPolicy {
        WaitPolicy { until_usable: self.wait.wait || self.verify, ..self.wait.into() }
    }
}
