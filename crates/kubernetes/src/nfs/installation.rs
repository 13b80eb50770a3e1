//! `state: present`: the steps from what was found to the target, and when they have worked.

use serde_json::{Value, json};
use slipway_module::{Failure, Verdict};

use super::{
    Member, NfsOptions, access,
    admission::{Admission, RETRIED_AT_LEVEL},
    dependents::Dependents,
    found::Found,
    guards::{self, Change},
    layout::Layout,
    manifests,
    names::{Component, Names, SERVER_ADDRESS},
    pod_trouble::Advice,
    rollout::{self, Pods},
    share::Source,
    target::{self, Target},
    workload::Workload,
};
use crate::{
    claim::{Claim, Claims},
    class::{self, Class},
    client::{Key, Object, Reader},
    manage::{Managed, Metadata, Part, Plan},
    volume::{Volume, VolumeSettings, Volumes},
};

pub(crate) struct Installation {
    pub(super) found: Found,
    pub(super) target: Target,
    source: Source,
    admission: Admission,
    /// The in-cluster server's, if it has or must get a particular one.
    address: Option<String>,
    /// The one that volumes know it by.
    former_address: Option<String>,
    dependents: Dependents,
    claims: Claims,
    volumes: Volumes,
    pods: Pods,
    waits: bool,
}

impl Installation {
    pub(crate) fn read(
        reader: &Reader,
        options: &NfsOptions,
        waits: bool,
    ) -> Result<Self, Failure> {
        let source = Source::of(options)?;
        let backing_key = source.server().map(|_| Names::new(options).of(Component::Server));
        let (found, admission, backing) = reader.together(|| {
            Ok((
                Found::read(reader, options)?,
                Admission::read(reader, &options.namespace, options.mode())?,
                reader.get_all::<Claim>(&backing_key)?,
            ))
        })?;
        let target_at =
            |address: Option<&str>| Target::new(options, &source, &found, &admission, address);

        let backing = backing_key.as_ref().and_then(|key| backing.get(key));
        let is_settled = guards::endangers_nothing(&found, &target_at(found.server_address()))
            && backing.is_some() == backing_key.is_some();
        let dependents =
            if is_settled { Dependents::default() } else { Dependents::read(reader, &found)? };

        // Volumes hold the address for good, so a Service that was deleted must get it back.
        let remembered =
            backing.and_then(|claim| claim.annotation(SERVER_ADDRESS)).filter(|address| {
                found.deployed().server.as_deref() == Some(address)
                    || dependents.any_mounts_from(address)
            });
        let address = found.server_address().or(remembered).map(str::to_owned);
        let target = target_at(address.as_deref());

        let mounted = target.mount.iter().map(|mount| (&mount.volume, &mount.volume_options));
        let (claims, volumes) = reader.together(|| {
            Ok((
                Claims::read(reader, target.claims(), waits)?,
                Volumes::read(reader, mounted.clone())?,
            ))
        })?;
        let mut installation = Self {
            found,
            target,
            source,
            admission,
            former_address: remembered.map(str::to_owned),
            address,
            dependents,
            claims,
            volumes,
            pods: Pods::default(),
            waits,
        };
        if waits && installation.is_rolling_out() {
            installation.pods = Pods::read(reader, &installation.found.names)?;
        }
        Ok(installation)
    }

    pub(crate) fn plan(&self, options: &NfsOptions) -> Plan {
        let Self { found, target, .. } = self;
        let mut plan = Plan::default();
        let backing = target.backing.as_ref();
        let change = Change {
            found,
            target,
            dependents: &self.dependents,
            former_address: self.former_address.as_deref(),
            lacks_backing: backing.is_some_and(|(key, _)| self.claims.existing.lacks(key)),
        };
        change.guard(options, &mut plan);
        self.admission.plan(&mut plan);

        access::plan_roles(found, self.components(), &options.metadata, &mut plan);
        if self.source.server().is_some() {
            let manifest = manifests::service(found, self.address.as_deref());
            plan.extend(
                found.service.ensure(&manifest, &self.metadata(Component::Server, options)),
            );
        }
        plan.next_stage();

        access::plan_bindings(found, self.components(), &options.metadata, &mut plan);
        self.plan_backing_claim(&mut plan);
        if let Some(mount) = &target.mount {
            self.volumes.plan(&mount.volume, &mount.volume_options, &mut plan);
            plan.next_stage();
            self.claims.plan(&mount.claim, &mount.claim_options, &mut plan);
        }
        plan.next_stage();

        if let Some(server) = self.source.server() {
            let manifest = |settings: &Workload| manifests::server(found, server, settings);
            self.deploy(
                Component::Server,
                &target::server(options, server),
                manifest,
                options,
                &mut plan,
            );
        }
        let manifest = |settings: &Workload| manifests::provisioner(found, target, settings);
        self.deploy(
            Component::Provisioner,
            &target.provisioner(options),
            manifest,
            options,
            &mut plan,
        );

        match change.class_refusal(options) {
            Some(refusal) => plan.refuse(refusal),
            None => class::plan(&target.class.0, &target.class.1, &found.classes, &mut plan),
        }
        plan.next_stage();
        self.plan_leftovers(&mut plan);
        self.use_option_names(&mut plan);
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let rollouts = self.components().iter().flat_map(|component| self.readiness(*component));
        let mounts = self.found.old_mounts(self.target.mount.as_ref().map(|mount| &mount.claim));
        let server = self.old_server().into_iter().map(Part::gone);
        rollouts.chain(mounts.gone()).chain(server).collect()
    }

    /// The server and the path that nodes mount.
    pub(crate) fn share(&self) -> (&str, &str) {
        (&self.target.share.server, &self.target.share.path)
    }

    pub(crate) fn members(&self) -> Vec<Member> {
        let Self { found, target, .. } = self;
        let parts = self.components().iter().flat_map(|&component| {
            let parts = found.parts(component).into_iter().rev();
            parts.filter(move |part| {
                access::has_role(found, component) || !part.kind().starts_with("Role")
            })
        });
        parts
            .map(|part| Member {
                kind: part.kind(),
                key: part.key().clone(),
                subject: part.subject(),
            })
            .chain(target.claims().map(|(key, _)| Member::of::<Claim>(key)))
            .chain(target.mount.iter().map(|mount| Member::of::<Volume>(&mount.volume)))
            .chain([Member::of::<Class>(&target.class.0)])
            .collect()
    }

    fn components(&self) -> &'static [Component] {
        match self.source {
            Source::External { .. } => &[Component::Provisioner],
            Source::InCluster(_) => &[Component::Server, Component::Provisioner],
        }
    }

    fn is_rolling_out(&self) -> bool {
        let mut deployments =
            self.components().iter().map(|each| &self.found.unit(*each).deployment);
        deployments
            .any(|deployment| deployment.stored.is_some() && !rollout::is_finished(deployment))
    }

    /// The verdicts on a component's claim and its Deployment, if the task waits.
    fn readiness(&self, component: Component) -> Vec<Verdict> {
        let claim = match component {
            Component::Server => self.target.backing.as_ref().map(|(key, _)| key),
            _ => self.target.mount.as_ref().map(|mount| &mount.claim),
        };
        let advice = Advice { component, labelling: self.admission.advice() };
        let rollout = self.pods.assess(&self.found.unit(component).deployment, component, &advice);
        let verdicts = claim.map(|claim| self.claims.assess(claim)).into_iter().chain([rollout]);
        verdicts.filter(|_| self.waits).collect()
    }

    fn plan_backing_claim(&self, plan: &mut Plan) {
        let Some((key, options)) = &self.target.backing else { return };
        let refused = plan.refusals.len();
        self.claims.plan(key, options, plan);
        for refusal in &mut plan.refusals[refused..] {
            *refusal += " This is the NFS server's backing claim: storage_size and storage_class \
                         describe it, and only state: absent with delete_data removes it.";
        }

        // Refused now, because a claim's class cannot be corrected afterwards.
        let class = options.settings.storage_class.as_ref().filter(|class| !class.is_empty());
        let mut volumes = self.dependents.all_volumes.iter().map(VolumeSettings::of);
        if let Some(class) = class.filter(|_| self.claims.is_to_create(key, options))
            && self.found.classes.lacks(&Key::global(class))
            && !volumes.any(|volume| volume.storage_class.as_ref() == Some(class))
        {
            plan.needs(format!(
                "The NFS server's backing claim cannot bind: {}. Set storage_class to a class that \
                 gives ReadWriteOnce volumes; the default exists only where LVMS is installed.",
                class::missing(class, &self.found.classes),
            ));
        }
    }

    fn metadata(&self, component: Component, options: &NfsOptions) -> Metadata {
        self.found.names.marked(component, &options.metadata)
    }

    /// Adds a stage of its own. Later steps wait for the rollout: a provisioner that starts before
    /// its server backs off for minutes, and a class without a provisioner strands claims.
    fn deploy(
        &self,
        component: Component,
        settings: &Workload,
        manifest: impl Fn(&Workload) -> Value,
        options: &NfsOptions,
        plan: &mut Plan,
    ) {
        let deployment = &self.found.unit(component).deployment;
        let mut metadata = self.metadata(component, options);
        let was_barred =
            rollout::rejection(deployment).is_some_and(|why| why.contains("PodSecurity"));
        if let Some(level) = self.admission.level().filter(|_| was_barred) {
            metadata = metadata.annotated(RETRIED_AT_LEVEL, level);
        }
        plan.extend(deployment.ensure_with(settings, manifest, &metadata));
        plan.next_stage();
        plan.hold_for(self.readiness(component));
    }

    /// What is left of the in-cluster server once an external one is used.
    fn old_server(&self) -> Vec<&dyn Part> {
        if self.source.server().is_some() { vec![] } else { self.found.parts(Component::Server) }
    }

    fn plan_leftovers(&self, plan: &mut Plan) {
        self.found.old_mounts(self.target.mount.as_ref().map(|mount| &mount.claim)).plan(plan);
        let removals: Vec<_> = self.old_server().into_iter().filter_map(Part::removal).collect();
        if !removals.is_empty() {
            let claim = self.found.names.of(Component::Server);
            plan.warn(format!("The in-cluster server goes, and its data stays in claim {claim}."));
        }
        plan.extend(removals);
    }

    fn use_option_names(&self, plan: &mut Plan) {
        let mut rename = |subject: String, names: &[(&str, &str)]| {
            for view in plan.views_of(&subject) {
                for (field, option) in names {
                    if let Some(value) = view.shift_remove(*field) {
                        view.insert((*option).to_owned(), value);
                    }
                }
            }
        };
        let (server, class) =
            (&self.found.server.deployment, self.target.class.0.subject::<Class>());
        rename(server.subject(), &[("image", "server_image"), ("resources", "server_resources")]);
        rename(server.key.subject::<Claim>(), &[("size", "storage_size")]);
        rename(class.clone(), &[("default", "default_class"), ("provisioner", "name")]);
        for view in plan.views_of(&class) {
            let parameters =
                view.shift_remove("parameters").and_then(|all| serde_json::from_value(all).ok());
            if let Some(Value::Object(layout)) = parameters.map(|all| json!(Layout::of(&all))) {
                view.extend(layout);
            }
        }
    }
}
