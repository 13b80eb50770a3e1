//! What a provisioner should be: the task's options, and what the cluster has for those it omits.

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
    found::Found,
    names::Component,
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
    /// The in-cluster server's.
    pub(super) export_path: Option<AbsolutePath>,
    pub(super) layout: Layout,
    /// The class's layout now, if it is this provisioner's.
    pub(super) former_layout: Option<Layout>,
    pub(super) mount_options: Vec<MountOption>,
    pub(super) is_restricted: bool,
    pub(super) class: (Key, ClassOptions),
    pub(super) backing: Option<(Key, ClaimOptions)>,
    pub(super) mount: Option<Mount>,
}

/// The share as a volume and a claim. An inline volume takes no mount options, and the restricted
/// level forbids it.
pub(super) struct Mount {
    pub(super) claim: Key,
    pub(super) claim_options: ClaimOptions,
    pub(super) volume: Key,
    pub(super) volume_options: VolumeOptions,
}

impl Target {
    /// `address` is the in-cluster server's, if it has one yet. `volumes` are the cluster's, if
    /// the backing claim is missing.
    pub(super) fn new(
        options: &NfsOptions,
        source: &Source,
        found: &Found,
        admission: &Admission,
        address: Option<&str>,
        volumes: &Objects<Volume>,
    ) -> Self {
        let class_key = options.class_key();
        let uninstalled = takeover::former_class(found, &class_key);
        let class = found.classes.get(&class_key).map(ClassSettings::of);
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
        // A class that is new, or was deleted, gets those that the provisioner mounts with.
        let inherited = || found.mount_options().filter(|_| class.mount_options.is_none());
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
        let mut class_options = class_options(options, found, changed_layout, for_class);
        class_options.settings = uninstalled.unwrap_or_default().updated(&class_options.settings);
        Self {
            class: (class_key, class_options),
            export_path: source.server().map(|server| server.export_path.clone()),
            backing: source
                .server()
                .map(|server| backing::wanted(options, found, server, &share.server, volumes)),
            mount: needs_mount.then(|| Mount::new(options, found, &share, &mount_options)),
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

    pub(super) fn provisioner(&self, options: &NfsOptions, found: &Found) -> Workload {
        let (mut settings, deployed) =
            (options.pods.clone(), found.deployed(Component::Provisioner));
        settings.server = Some(self.share.server.clone());
        settings.path = Some(self.share.path.to_string());
        settings.image = Some(image(options.image.as_ref(), &deployed, &defaults::image()));
        settings.replicas = options.replicas.or(deployed.replicas.max(Some(1)));
        settings
    }
}

pub(super) fn server(options: &NfsOptions, found: &Found, server: &Server) -> Workload {
    let mut settings = options.pods.clone();
    settings.image = Some(image(
        server.image.as_ref(),
        &found.deployed(Component::Server),
        &defaults::server_image(),
    ));
    settings.replicas = Some(1);
    settings.resources.clone_from(&options.server_resources);
    settings
}

/// Another image would restart the pod, so the default is only for a new one.
fn image(given: Option<&Image>, deployed: &Workload, default: &Image) -> String {
    let kept = || deployed.image.clone().unwrap_or_else(|| default.to_string());
    given.map_or_else(kept, ToString::to_string)
}

fn class_options(
    options: &NfsOptions,
    found: &Found,
    layout: Option<&Layout>,
    mount_options: Option<Vec<MountOption>>,
) -> ClassOptions {
    ClassOptions {
        settings: ClassSettings {
            provisioner: Some(options.name.clone()),
            // Left alone if they mean the same, however they are spelt.
            parameters: layout.map(Layout::parameters),
            reclaim_policy: options.reclaim_policy,
            volume_binding_mode: options.volume_binding_mode,
            mount_options,
            default: options.default_class,
            ..ClassSettings::default()
        },
        replace: options.replace,
        metadata: found.names.marked(Component::Provisioner, &options.metadata),
        ..ClassOptions::default()
    }
}

/// A claim for a share, whose size means nothing.
pub(super) fn token_claim(class: &str) -> ClaimSettings {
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
        found: &Found,
        share: &Share,
        mount_options: &[MountOption],
    ) -> Self {
        // Not the in-cluster address, which check mode may not know and which never changes.
        let server = if options.mode() == Mode::External { share.server.as_str() } else { "" };
        let claim = found.names.mount(&format!("{server}:{}", share.path));
        let metadata = found.names.marked(Component::Provisioner, &options.metadata);

        let mut settings = token_claim("");
        settings.volume_name = claim.name.clone().try_into().ok();
        let mut export = VolumeSettings::export(&share.server, &share.path, &claim);
        export.size.clone_from(&settings.size);
        export.access_modes.clone_from(&settings.access_modes);
        export.mount_options = Some(mount_options.to_vec());
        let vacated_by = found.vacating(Component::Provisioner, &claim);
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
                context: Context { volume_is_planned: true, vacated_by, ..Context::default() },
                ..ClaimOptions::default()
            },
        }
    }
}
