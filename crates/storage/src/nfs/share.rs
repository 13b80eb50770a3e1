//! Where the volumes' directories are.

use std::path::Path;

use ipnet::IpNet;
use k8s_openapi::api::core::v1::NFSVolumeSource;
use slipway_kubernetes::values::{AbsolutePath, Cidr, ClassName, Host, Image, MountOption, Size};
use slipway_module::{Failure, text};

use super::{Mode, NfsOptions, found::Found, options::defaults};

/// The options of one mode, checked.
#[derive(Debug)]
pub(super) enum Source {
    External { server: String, path: AbsolutePath },
    InCluster(Server),
}

#[derive(Debug)]
pub(super) struct Server {
    pub(super) storage_class: Option<ClassName>,
    pub(super) storage_size: Option<Size>,
    pub(super) image: Option<Image>,
    pub(super) export_path: AbsolutePath,
    /// Empty for nodes and no pods.
    pub(super) allowed_clients: Vec<IpNet>,
}

impl Source {
    /// `found` supplies what the task omits. Without it, this only checks the options.
    pub(super) fn of(options: &NfsOptions, found: Option<&Found>) -> Result<Self, Failure> {
        let mut faults = Faults::default();
        let source = match options.mode() {
            Mode::External => external(options, &mut faults),
            Mode::InCluster => in_cluster(options, found, &mut faults),
        };
        source.ok_or_else(|| Failure::new(text::lines(faults.0)))
    }

    pub(super) fn server(&self) -> Option<&Server> {
        match self {
            Self::External { .. } => None,
            Self::InCluster(server) => Some(server),
        }
    }
}

#[derive(Default)]
struct Faults(Vec<String>);

impl Faults {
    fn take<T>(&mut self, option: &str, checked: Result<T, String>) -> Option<T> {
        checked.map_err(|fault| self.0.push(format!("{option}: {fault}"))).ok()
    }
}

fn checked<T: TryFrom<String, Error = String>>(text: &str) -> Result<T, String> {
    text.trim().to_owned().try_into()
}

fn external(options: &NfsOptions, faults: &mut Faults) -> Option<Source> {
    // The kubelet puts an IPv6 address in brackets itself.
    let server = checked::<Host>(options.external_server.trim().trim_matches(['[', ']']));
    let path = match options.external_path.trim() {
        "" => Err("it is needed with external_server.".to_owned()),
        path => checked::<AbsolutePath>(path),
    };
    let (server, path) =
        (faults.take("external_server", server), faults.take("external_path", path));
    Some(Source::External { server: server?.to_ascii_lowercase(), path: path?.tidied() })
}

fn in_cluster(options: &NfsOptions, found: Option<&Found>, faults: &mut Faults) -> Option<Source> {
    let NfsOptions { storage_class, storage_size, server_image, export_path, .. } = options;
    let storage_class =
        faults.take("storage_class", storage_class.as_deref().map(checked).transpose());
    let storage_size =
        faults.take("storage_size", storage_size.as_deref().map(checked).transpose());
    let image = faults.take("server_image", server_image.as_deref().map(checked).transpose());
    let export_path =
        faults.take("export_path", export_path.as_deref().map(exportable).transpose());
    let exported = || exportable(found?.export_path()?).ok();
    let given = options.allowed_clients.as_ref().map(|all| all.iter().map(Cidr::range).collect());
    let mut allowed_clients: Vec<IpNet> =
        given.or_else(|| found.map(Found::allowed_clients)).unwrap_or_default();
    allowed_clients.sort();
    allowed_clients.dedup();
    Some(Source::InCluster(Server {
        storage_class: storage_class?,
        storage_size: storage_size?,
        image: image?,
        export_path: export_path?.or_else(exported).unwrap_or_else(defaults::export_path),
        allowed_clients,
    }))
}

/// The server's script writes the path into /etc/exports as it is.
fn exportable(text: &str) -> Result<AbsolutePath, String> {
    let path = checked::<AbsolutePath>(text)?.tidied();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.".contains(c);
    if &*path == "/" || !path.chars().all(is_plain) {
        return Err(format!(
            "{text:?} cannot be exported. Give a directory below /, in letters, digits, '-', '_' \
             and '.'."
        ));
    }
    Ok(path)
}

/// What a node mounts.
#[derive(Debug)]
pub(super) struct Share {
    pub(super) server: String,
    pub(super) path: AbsolutePath,
    /// The same directory, as clients of the other NFS version know it.
    alias: Option<AbsolutePath>,
}

impl Share {
    pub(super) fn external(server: &str, path: &AbsolutePath) -> Self {
        Self { server: server.to_owned(), path: path.clone(), alias: None }
    }

    /// The server exports with `fsid=0`, so NFSv4 knows its directory as `/`, and NFSv3 by its path.
    pub(super) fn in_cluster(address: &str, server: &Server, options: &[MountOption]) -> Self {
        let mut options = options.iter().flat_map(|option| option.split(','));
        let is_v3 = options.any(|option| matches!(option, "vers=3" | "nfsvers=3" | "v3"));
        let (v3, v4) = (server.export_path.clone(), AbsolutePath::root());
        let (path, alias) = if is_v3 { (v3, v4) } else { (v4, v3) };
        Self { server: address.to_owned(), path, alias: Some(alias) }
    }

    /// Whether a volume's directory is at the top of this share or, if `nested`, anywhere in it.
    pub(super) fn holds(&self, volume: &NFSVolumeSource, nested: bool) -> bool {
        let parents = Path::new(&volume.path).ancestors().skip(1);
        let mut parents = parents.take(if nested { usize::MAX } else { 1 });
        let roots = || std::iter::once(&self.path).chain(&self.alias);
        volume.server.eq_ignore_ascii_case(&self.server)
            && parents.any(|parent| roots().any(|root| parent == Path::new(&**root)))
    }
}
