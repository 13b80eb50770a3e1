//! A provisioner's desired state: the task's options, and the cluster's current values for omitted
//! options.

use slipway_kubernetes::{
    client::{Key, Objects},
    manage::ObjectSettings,
    values::{AbsolutePath, AccessMode, ClassName, Image, MountOption, Size},
};
use slipway_module::{NOT_YET_KNOWN, fields::Settings};

use super::{
    Mode, NfsOptions,
    admission::Admission,
    backing,
    names::Component,
    observed::ObservedProvisioner,
    options::defaults,
    share::{Server, Share, Source},
    takeover,
    workload::Workload,
};
use crate::{
    claim::{ClaimOptions, ClaimSettings, Context},
    class::{ClassOptions, ClassSettings, Layout},
    volume::{Volume, VolumeOptions, VolumeSettings},
};

pub(super) struct Target {
    pub(super) share: Share,
    /// The in-cluster server's export path.
    pub(super) export_path: Option<AbsolutePath>,
    pub(super) layout: Layout,
    /// The existing class's layout, if the class belongs to this provisioner.
    pub(super) former_layout: Option<Layout>,
    pub(super) mount_options: Vec<MountOption>,
    pub(super) is_restricted: bool,
    pub(super) class: (Key, ClassOptions),
    pub(super) backing: Option<(Key, ClaimOptions)>,
    pub(super) mount: Option<Mount>,
}

/// A volume and a claim through which the provisioner mounts the share. An inline volume cannot
/// have mount options, and the `restricted` level forbids it.
pub(super) struct Mount {
    pub(super) claim: Key,
    pub(super) claim_options: ClaimOptions,
    pub(super) volume: Key,
    pub(super) volume_options: VolumeOptions,
}

impl Target {
    /// `address` is the in-cluster server's address, if it has one yet. `volumes` must hold the
    /// cluster's volumes if the backing claim is missing.
    pub(super) fn new(
        options: &NfsOptions,
        source: &Source,
        observed: &ObservedProvisioner,
        admission: &Admission,
        address: Option<&str>,
        volumes: &Objects<Volume>,
    ) -> Self {
        let class_key = options.class_key();
        let uninstalled = takeover::former_class(observed, &class_key);
        let class = observed.classes.get(&class_key).map(ClassSettings::of);
        let class = class.or(uninstalled.clone()).unwrap_or_default();
        let former_layout = class.parameters.as_ref().map(Layout::of);
        let former_layout =
            former_layout.filter(|_| class.provisioner.as_ref() == Some(&options.name));
        let kept = former_layout.clone().unwrap_or_default();
        let layout = Layout {
            on_delete: options.on_delete.unwrap_or(kept.on_delete),
            path_pattern: options
                .path_pattern
                .as_deref()
                .map_or(kept.path_pattern, |it| it.trim().to_owned()),
        };
        // A new or recreated class inherits the provisioner's own mount options.
        let inherited = || observed.mount_options().filter(|_| class.mount_options.is_none());
        let for_class = options.mount_options.clone().or_else(inherited);
        let mount_options = for_class.clone().or(class.mount_options).unwrap_or_default();

        let share = match source {
            Source::External { server, path } => Share::external(server, path),
            Source::InCluster(server) => {
                Share::in_cluster(address.unwrap_or(NOT_YET_KNOWN), server, &mount_options)
            }
        };
        let is_restricted = admission.is_restricted();
        let needs_mount = is_restricted || !mount_options.is_empty();
        let changed_layout = Some(&layout).filter(|layout| former_layout.as_ref() != Some(layout));
        let mut class_options = class_options(options, observed, changed_layout, for_class);
        class_options.settings = uninstalled.unwrap_or_default().updated(&class_options.settings);
        Self {
            class: (class_key, class_options),
            export_path: source.server().map(|server| server.export_path.clone()),
            backing: source
                .server()
                .map(|server| backing::wanted(options, observed, server, &share.server, volumes)),
            mount: needs_mount.then(|| Mount::new(options, observed, &share, &mount_options)),
            share,
            layout,
            former_layout,
            mount_options,
            is_restricted,
        }
    }

    pub(super) fn claims(&self) -> impl Iterator<Item = (&Key, &ClaimOptions)> + Clone {
        let backing = self.backing.iter().map(|(key, options)| (key, options));
        backing.chain(self.mount.iter().map(|mount| (&mount.claim, &mount.claim_options)))
    }

    pub(super) fn provisioner(
        &self,
        options: &NfsOptions,
        observed: &ObservedProvisioner,
    ) -> Workload {
        let (mut settings, deployed) =
            (options.pods.clone(), observed.deployed(Component::Provisioner));
        settings.server = Some(self.share.server.clone());
        settings.path = Some(self.share.path.to_string());
        settings.image = Some(image(options.image.as_ref(), &deployed, &defaults::image()));
        settings.replicas = options.replicas.or(deployed.replicas.max(Some(1)));
        settings
    }
}

pub(super) fn server(
    options: &NfsOptions,
    observed: &ObservedProvisioner,
    server: &Server,
) -> Workload {
    let mut settings = options.pods.clone();
    settings.image = Some(image(
        server.image.as_ref(),
        &observed.deployed(Component::Server),
        &defaults::server_image(),
    ));
    settings.replicas = Some(1);
    settings.resources.clone_from(&options.server_resources);
    settings
}

/// Changing the image restarts the pod, so the default applies only to a new Deployment.
fn image(given: Option<&Image>, deployed: &Workload, default: &Image) -> String {
    let kept = || deployed.image.clone().unwrap_or_else(|| default.to_string());
    given.map_or_else(kept, ToString::to_string)
}

fn class_options(
    options: &NfsOptions,
    observed: &ObservedProvisioner,
    layout: Option<&Layout>,
    mount_options: Option<Vec<MountOption>>,
) -> ClassOptions {
    ClassOptions {
        settings: ClassSettings {
            provisioner: Some(options.name.clone()),
            // Existing parameters are not rewritten if they are equivalent, even when spelt
            // differently.
            parameters: layout.map(Layout::parameters),
            reclaim_policy: options.reclaim_policy,
            volume_binding_mode: options.volume_binding_mode,
            mount_options,
            default: options.default_class,
            ..ClassSettings::default()
        },
        replace: options.replace,
        metadata: observed.names.marked(Component::Provisioner, &options.metadata),
        ..ClassOptions::default()
    }
}

/// Settings for a claim on a share. The size is a placeholder, since NFS does not enforce it.
pub(super) fn placeholder_claim(class: &str) -> ClaimSettings {
    ClaimSettings {
        size: Size::try_from("1Mi".to_owned()).ok(),
        access_modes: Some([AccessMode::ReadWriteMany].into()),
        storage_class: ClassName::try_from(class.to_owned()).ok(),
        ..ClaimSettings::default()
    }
}

impl Mount {
    fn new(
        options: &NfsOptions,
        observed: &ObservedProvisioner,
        share: &Share,
        mount_options: &[MountOption],
    ) -> Self {
        // Leave the in-cluster address out of the name: check mode may not know it, and it never
        // changes.
        let server = if options.mode() == Mode::External { share.server.as_str() } else { "" };
        let claim = observed.names.mount(&format!("{server}:{}", share.path));
        let metadata = observed.names.marked(Component::Provisioner, &options.metadata);

        let mut settings = placeholder_claim("");
        settings.volume_name = claim.name.clone().try_into().ok();
        let mut export = VolumeSettings::export(&share.server, &share.path, &claim);
        export.size.clone_from(&settings.size);
        export.access_modes.clone_from(&settings.access_modes);
        export.mount_options = Some(mount_options.to_vec());
        let former_user = observed.former_user_of(Component::Provisioner, &claim);
        Self {
            volume: Key::global(&claim.name),
            volume_options: VolumeOptions {
                settings: export,
                rebind: true,
                metadata: metadata.clone(),
                ..VolumeOptions::default()
            },
            claim,
            claim_options: ClaimOptions {
                settings,
                metadata,
                context: Context { volume_is_planned: true, former_user, ..Context::default() },
                ..ClaimOptions::default()
            },
        }
    }
}
