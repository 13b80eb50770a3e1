//! `state: present`: the steps from what was found to the target, and when they have worked.

use serde_json::Value;
use slipway_kubernetes::{
    client::{Object, Objects, Reader},
    manage::{Metadata, Plan, Slot},
};
use slipway_module::{Failure, Verdict};

use super::{
    Member, Mode, NfsOptions, access,
    admission::{Admission, RETRIED_AT_LEVEL},
    backing,
    dependents::Dependents,
    diff,
    found::Found,
    guards::{self, Change},
    manifests,
    names::Component,
    network::{Network, ServedKinds},
    network_policy::Policies,
    pod_trouble::Advice,
    rollout::{self, Pods},
    share::{Server, Source},
    takeover,
    target::{self, Target},
    workload::Workload,
};
use crate::{
    claim::{Claim, Claims},
    class::{self, Class},
    volume::{Volume, Volumes},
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
    /// Known if there is an in-cluster server, or has been one.
    policies: Option<Policies>,
    /// Known if there is to be an in-cluster server.
    network: Option<Network>,
    pods: Pods,
    waits: bool,
}

impl Installation {
    pub(crate) fn read(
        reader: &Reader,
        options: &NfsOptions,
        waits: bool,
    ) -> Result<Self, Failure> {
        Source::of(options, None)?;
        let (found, admission, _) = reader.together(|| {
            Ok((
                Found::read(reader, options)?,
                Admission::read(reader, &options.namespace, options.mode())?,
                // Only so that it costs no round trip later.
                (options.mode() == Mode::InCluster)
                    .then(|| ServedKinds::read(reader))
                    .transpose()?,
            ))
        })?;
        let source = Source::of(options, Some(&found))?;
        let target_with = |address: Option<&str>, volumes: &Objects<Volume>| {
            Target::new(options, &source, &found, &admission, address, volumes)
        };

        let draft = target_with(found.server_address(), &Objects::default());
        let dependents = if guards::endangers_nothing(&found, &draft) {
            Dependents::default()
        } else {
            Dependents::read(
                reader,
                &found,
                !options.force && guards::disturbs_server(&found, &draft),
            )?
        };

        // Volumes hold the address for good, so a Service that was deleted must get it back.
        let remembered = found.remembered_address().filter(|address| {
            source.server().is_some()
                && (found.deployed(Component::Provisioner).server.as_deref() == Some(address)
                    || dependents.any_mounts_from(address))
        });
        let address = found.server_address().or(remembered).map(str::to_owned);
        let former_address = remembered.map(str::to_owned);
        let target = target_with(address.as_deref(), &dependents.all_volumes);

        let mounted = target.mount.iter().map(|mount| (&mount.volume, &mount.volume_options));
        let knows_a_server =
            source.server().is_some() || found.backing.is_some() || found.service.is_ours();
        let network = |server: &Server| {
            Network::read(reader, found.is_openshift, !server.allowed_clients.is_empty())
        };
        let (claims, volumes, policies, network) = reader.together(|| {
            Ok((
                Claims::read(reader, target.claims(), waits)?,
                Volumes::read(reader, mounted.clone())?,
                knows_a_server.then(|| Policies::read(reader, &found.names)).transpose()?,
                source.server().map(network).transpose()?,
            ))
        })?;
        let mut installation = Self {
            found,
            target,
            source,
            admission,
            former_address,
            address,
            dependents,
            claims,
            volumes,
            policies,
            network,
            pods: Pods::default(),
            waits,
        };
        if waits
            && (installation.is_rolling_out()
                || installation.old_policies().iter().any(|it| it.is_ours()))
        {
            installation.pods = Pods::read(reader, &installation.found.names)?;
        }
        Ok(installation)
    }

    pub(crate) fn plan(&self, options: &NfsOptions) -> Plan {
        let Self { found, target, .. } = self;
        let mut plan = Plan::default();
        let change = Change {
            found,
            target,
            dependents: &self.dependents,
            former_address: self.former_address.as_deref(),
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

        let adopted_class = takeover::record(found, &target.class.0, &target.class.1.settings);
        access::plan_bindings(
            found,
            self.components(),
            &options.metadata,
            adopted_class,
            &mut plan,
        );
        if let Some(claim) = &target.backing {
            backing::plan(found, claim, &self.claims, &self.dependents.all_volumes, &mut plan);
        }
        if let (Some(server), Some(policies), Some(network)) =
            (self.source.server(), &self.policies, &self.network)
        {
            let metadata = self.metadata(Component::Server, options);
            policies.plan(&found.names, network, &server.allowed_clients, &metadata, &mut plan);
        }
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
                &target::server(options, found, server),
                manifest,
                options,
                &mut plan,
            );
        }
        let manifest = |settings: &Workload| manifests::provisioner(found, target, settings);
        self.deploy(
            Component::Provisioner,
            &target.provisioner(options, found),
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
        diff::use_option_names(found, &target.class.0, &mut plan);
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let rollouts = self.components().iter().flat_map(|component| self.readiness(*component));
        let mounts = self.found.old_mounts(self.target.mount.as_ref().map(|mount| &mount.claim));
        let server = self.old_server().into_iter().chain(self.old_policies()).map(Slot::gone);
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
                access::has_role(found, component) || !part.kind.name.starts_with("Role")
            })
        });
        let policy =
            self.policies.iter().zip(&self.network).flat_map(|(all, network)| all.wanted(network));
        parts
            .chain(policy)
            .map(Member::of_part)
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
        let advice = Advice {
            component,
            server_is_own: self.source.server().is_some(),
            labelling: self.admission.advice(),
        };
        let rollout = self.pods.assess(&self.found.unit(component).deployment, component, &advice);
        let verdicts = claim.map(|claim| self.claims.assess(claim)).into_iter().chain([rollout]);
        verdicts.filter(|_| self.waits).collect()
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
    fn old_server(&self) -> Vec<&Slot> {
        if self.source.server().is_some() { vec![] } else { self.found.parts(Component::Server) }
    }

    fn old_policies(&self) -> Vec<&Slot> {
        self.policies.iter().flat_map(|all| all.unwanted(self.network.as_ref())).collect()
    }

    fn plan_leftovers(&self, plan: &mut Plan) {
        let Self { found, target, .. } = self;
        found.old_mounts(target.mount.as_ref().map(|mount| &mount.claim)).plan(plan);
        plan.extend(takeover::forgetting(found, &target.class.0));
        let removals: Vec<_> = self.old_server().into_iter().filter_map(Slot::removal).collect();
        if let Some(claim) =
            found.backing.as_ref().filter(|it| !removals.is_empty() && !it.is_terminating())
        {
            plan.warn(format!(
                "The in-cluster server goes, and its data stays in {}.",
                claim.subject()
            ));
        }
        plan.extend(removals);
        plan.next_stage();
        if self.source.server().is_none() {
            plan.hold_for(self.pods.gone(Component::Server));
        }
        plan.extend(self.old_policies().into_iter().filter_map(Slot::removal));
    }
}
