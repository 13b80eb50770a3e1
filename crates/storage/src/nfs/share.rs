//! The NFS share that holds the volumes' directories.

use std::path::Path;

use ipnet::IpNet;
use k8s_openapi::api::core::v1::NFSVolumeSource;
use slipway_kubernetes::values::{AbsolutePath, Cidr, ClassName, Host, Image, MountOption, Size};
use slipway_module::{Failure, text};

use super::{Mode, NfsOptions, observed::ObservedProvisioner, options::defaults};

/// The validated options of the selected mode.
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
    /// If empty, nodes are allowed and pods are blocked.
    pub(super) allowed_clients: Vec<IpNet>,
}

impl Source {
    /// `observed` supplies the values that the task omits. Without it, this only validates the
    /// options.
    pub(super) fn of(
        options: &NfsOptions,
        observed: Option<&ObservedProvisioner>,
    ) -> Result<Self, Failure> {
        let mut errors = Errors::default();
        let source = match options.mode() {
            Mode::External => external(options, &mut errors),
            Mode::InCluster => in_cluster(options, observed, &mut errors),
        };
        source.ok_or_else(|| Failure::new(text::lines(errors.0)))
    }

    pub(super) fn server(&self) -> Option<&Server> {
        match self {
            Self::External { .. } => None,
            Self::InCluster(server) => Some(server),
        }
    }
}

#[derive(Default)]
struct Errors(Vec<String>);

impl Errors {
    fn take<T>(&mut self, option: &str, checked: Result<T, String>) -> Option<T> {
        checked.map_err(|error| self.0.push(format!("{option}: {error}"))).ok()
    }
}

fn checked<T: TryFrom<String, Error = String>>(text: &str) -> Result<T, String> {
    text.trim().to_owned().try_into()
}

fn external(options: &NfsOptions, errors: &mut Errors) -> Option<Source> {
    // The kubelet puts an IPv6 address in brackets itself.
    let server = checked::<Host>(options.external_server.trim().trim_matches(['[', ']']));
    let path = match options.external_path.trim() {
        "" => Err("it is needed with external_server.".to_owned()),
        path => checked::<AbsolutePath>(path),
    };
    let (server, path) =
        (errors.take("external_server", server), errors.take("external_path", path));
    Some(Source::External { server: server?.to_ascii_lowercase(), path: path?.tidied() })
}

fn in_cluster(
    options: &NfsOptions,
    observed: Option<&ObservedProvisioner>,
    errors: &mut Errors,
) -> Option<Source> {
    let NfsOptions { storage_class, storage_size, server_image, export_path, .. } = options;
    let storage_class =
        errors.take("storage_class", storage_class.as_deref().map(checked).transpose());
    let storage_size =
        errors.take("storage_size", storage_size.as_deref().map(checked).transpose());
    let image = errors.take("server_image", server_image.as_deref().map(checked).transpose());
    let export_path =
        errors.take("export_path", export_path.as_deref().map(exportable).transpose());
    let exported = || exportable(observed?.export_path()?).ok();
    let given = options.allowed_clients.as_ref().map(|all| all.iter().map(Cidr::range).collect());
    let mut allowed_clients: Vec<IpNet> =
        given.or_else(|| observed.map(ObservedProvisioner::allowed_clients)).unwrap_or_default();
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

/// The server's start script writes the path into /etc/exports without escaping it.
fn exportable(text: &str) -> Result<AbsolutePath, String> {
    let path = checked::<AbsolutePath>(text)?.tidied();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.".contains(c);
    if &*path == "/" || !path.chars().all(is_plain) {
        return Err(format!(
            "{text:?} cannot be exported. Give a directory below /, using only letters, digits, \
             '-', '_' and '.'."
        ));
    }
    Ok(path)
}

/// What a node mounts.
#[derive(Debug)]
pub(super) struct Share {
    pub(super) server: String,
    pub(super) path: AbsolutePath,
    /// The path of the same directory for clients that use the other NFS version.
    alias: Option<AbsolutePath>,
}

impl Share {
    pub(super) fn external(server: &str, path: &AbsolutePath) -> Self {
        Self { server: server.to_owned(), path: path.clone(), alias: None }
    }

    /// The server exports with `fsid=0`, so NFSv4 clients mount `/`, and NFSv3 clients mount the
    /// real path.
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
