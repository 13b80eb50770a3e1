//! Volume sources. The fields are the Kubernetes API's, in snake case.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::values::{AbsolutePath, Host, Name, NamespaceName};
use slipway_module::{
    fields::{same_where_given, show},
    schema::rules,
};

/// Compares only the fields that the task sets, after normalising paths and host names.
pub(super) fn is_same<T: Serialize>(current: &T, wanted: &T) -> bool {
    let [current, wanted] = [current, wanted].map(|source| {
        let mut source = show(source);
        if let Some(Value::String(server)) = source.get_mut("server") {
            *server = server.trim().to_lowercase();
        }
        if let Ok(path) = AbsolutePath::deserialize(&source["path"]) {
            source["path"] = path.tidied().to_string().into();
        }
        source
    });
    same_where_given(&current, &wanted)
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Nfs {
    /// The server's host name or address, which the nodes must be able to reach.
    #[schemars(with = "Host")]
    pub(super) server: String,
    /// The exported path.
    pub(super) path: AbsolutePath,
    /// Whether to mount it read-only.
    pub(super) read_only: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Csi {
    /// The driver's name, such as `file.csi.azure.com`.
    pub(super) driver: String,
    /// The driver's own identifier for the storage. It must be unique in the cluster.
    pub(super) volume_handle: String,
    /// Settings for the driver. Numbers and booleans become strings.
    volume_attributes: Option<BTreeMap<String, String>>,
    /// The file system, such as `ext4`.
    fs_type: Option<String>,
    /// Whether to mount it read-only.
    read_only: Option<bool>,
    /// The secret for attaching the volume.
    controller_publish_secret_ref: Option<SecretReference>,
    /// The secret for expanding the volume. This is the only `csi` field that can be added to an
    /// existing volume.
    pub(super) controller_expand_secret_ref: Option<SecretReference>,
    /// The secret for mounting the volume on a node.
    node_stage_secret_ref: Option<SecretReference>,
    /// The secret for mounting the volume into a pod.
    node_publish_secret_ref: Option<SecretReference>,
    /// The secret for expanding the file system.
    node_expand_secret_ref: Option<SecretReference>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct SecretReference {
    /// The secret's name.
    name: Name,
    /// The secret's namespace. Required for CSI sources. For iSCSI it defaults to the pod's
    /// namespace.
    namespace: Option<NamespaceName>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Local {
    /// The directory or block device on the node.
    path: AbsolutePath,
    /// The file system to create and mount, if the path is a block device.
    fs_type: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct HostPath {
    /// The path on the node.
    pub(super) path: AbsolutePath,
    /// The type of file that must be at the path. Nothing is checked if this is omitted.
    #[schemars(extend("enum" = [
        "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice",
        "BlockDevice",
    ]))]
    r#type: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[expect(clippy::struct_field_names, reason = "these are the API's names")]
pub(super) struct Iscsi {
    /// The target's address, with its port if that is not 3260.
    target_portal: String,
    /// The target's qualified name.
    iqn: String,
    /// The LUN's number.
    lun: u8,
    /// More portals, for multipath.
    portals: Option<Vec<String>>,
    /// The iSCSI interface, which selects the transport.
    iscsi_interface: Option<String>,
    /// An initiator name to use instead of the node's.
    initiator_name: Option<String>,
    /// Whether discovery uses CHAP.
    chap_auth_discovery: Option<bool>,
    /// Whether sessions use CHAP.
    chap_auth_session: Option<bool>,
    /// The secret with the CHAP credentials.
    secret_ref: Option<SecretReference>,
    /// The file system, such as `ext4`.
    fs_type: Option<String>,
    /// Whether to mount it read-only.
    read_only: Option<bool>,
}

impl Iscsi {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let uses_chap = [self.chap_auth_discovery, self.chap_auth_session].contains(&Some(true));
        if !["iqn", "eui", "naa"].iter().any(|form| self.iqn.starts_with(form)) {
            Err("its iqn must start with iqn, eui or naa")
        } else if uses_chap && self.secret_ref.is_none() {
            Err("CHAP needs a secret_ref")
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(transform = rules::exactly_one_of(&["target_wwns", "wwids"]))]
#[schemars(transform = rules::required_by("target_wwns", &["lun"]))]
pub(super) struct FibreChannel {
    /// The targets' world wide names.
    target_wwns: Option<Vec<String>>,
    /// The LUN's number on those targets.
    lun: Option<u8>,
    /// The LUN's world wide identifiers.
    wwids: Option<Vec<String>>,
    /// The file system, such as `ext4`.
    fs_type: Option<String>,
    /// Whether to mount it read-only.
    read_only: Option<bool>,
}
