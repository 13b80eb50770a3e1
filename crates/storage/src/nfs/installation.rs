//! `state: present`: the steps from the observed state to the target, and the readiness checks.

use serde_json::Value;
use slipway_kubernetes::{
    client::{Object, Objects, Reader},
    manage::{Metadata, Plan, Slot},
};
use slipway_module::{Failure, Verdict};

use super::{
    Member, Mode, NfsOptions, access,
    admission::{Admission, RETRIED_AT_LEVEL},
    advice::NfsAdvice,
    backing,
    dependents::Dependents,
    diff,
    guards::{self, Change},
    manifests,
    names::Component,
    network::{Network, ServedKinds},
    network_policy::Policies,
    observed::ObservedProvisioner,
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
    pub(super) observed: ObservedProvisioner,
    pub(super) target: Target,
    source: Source,
    admission: Admission,
    /// The in-cluster server's address, if it has one or must get a particular one.
    address: Option<String>,
    /// The server's address as recorded in existing volumes.
    former_address: Option<String>,
    dependents: Dependents,
    claims: Claims,
    volumes: Volumes,
    /// Read if there is an in-cluster server, or was one earlier.
    policies: Option<Policies>,
    /// Read if the task asks for an in-cluster server.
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
        let (observed, admission, _) = reader.together(|| {
            Ok((
                ObservedProvisioner::read(reader, options)?,
                Admission::read(reader, &options.namespace, options.mode())?,
                // Fill the cache here, to save a round trip later.
                (options.mode() == Mode::InCluster)
                    .then(|| ServedKinds::read(reader))
                    .transpose()?,
            ))
        })?;
        let source = Source::of(options, Some(&observed))?;
        let target_with = |address: Option<&str>, volumes: &Objects<Volume>| {
            Target::new(options, &source, &observed, &admission, address, volumes)
        };

        let draft = target_with(observed.server_address(), &Objects::default());
        let dependents = if guards::is_safe_for_volumes(&observed, &draft) {
            Dependents::default()
        } else {
            Dependents::read(
                reader,
                &observed,
                !options.force && guards::disturbs_server(&observed, &draft),
            )?
        };

        // A volume's server address is immutable, so a deleted Service must be recreated with the
        // same address.
        let remembered = observed.remembered_address().filter(|address| {
            source.server().is_some()
                && (observed.deployed(Component::Provisioner).server.as_deref() == Some(address)
                    || dependents.any_mounts_from(address))
        });
        let address = observed.server_address().or(remembered).map(str::to_owned);
        let former_address = remembered.map(str::to_owned);
        let target = target_with(address.as_deref(), &dependents.all_volumes);

        let mounted = target.mount.iter().map(|mount| (&mount.volume, &mount.volume_options));
        let knows_a_server =
            source.server().is_some() || observed.backing.is_some() || observed.service.is_ours();
        let network = |server: &Server| {
            Network::read(reader, observed.is_openshift, !server.allowed_clients.is_empty())
        };
        let (claims, volumes, policies, network) = reader.together(|| {
            Ok((
                Claims::read(reader, target.claims(), waits)?,
                Volumes::read(reader, mounted.clone())?,
                knows_a_server.then(|| Policies::read(reader, &observed.names)).transpose()?,
                source.server().map(network).transpose()?,
            ))
        })?;
        let mut installation = Self {
            observed,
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
            installation.pods = Pods::read(reader, &installation.observed.names)?;
        }
        Ok(installation)
    }

    pub(crate) fn plan(&self, options: &NfsOptions) -> Plan {
        let Self { observed, target, .. } = self;
        let mut plan = Plan::default();
        let change = Change {
            observed,
            target,
            dependents: &self.dependents,
            former_address: self.former_address.as_deref(),
        };
        change.guard(options, &mut plan);
        self.admission.plan(&mut plan);

        access::plan_roles(observed, self.components(), &options.metadata, &mut plan);
        if self.source.server().is_some() {
            let manifest = manifests::service(observed, self.address.as_deref());
            plan.extend(
                observed.service.ensure(&manifest, &self.metadata(Component::Server, options)),
            );
        }
        plan.next_stage();

        let adopted_class = takeover::record(observed, &target.class.0, &target.class.1.settings);
        access::plan_bindings(
            observed,
            self.components(),
            &options.metadata,
            adopted_class,
            &mut plan,
        );
        if let Some(claim) = &target.backing {
            backing::plan(observed, claim, &self.claims, &self.dependents.all_volumes, &mut plan);
        }
        if let (Some(server), Some(policies), Some(network)) =
            (self.source.server(), &self.policies, &self.network)
        {
            let metadata = self.metadata(Component::Server, options);
            policies.plan(&observed.names, network, &server.allowed_clients, &metadata, &mut plan);
        }
        if let Some(mount) = &target.mount {
            self.volumes.plan(&mount.volume, &mount.volume_options, &mut plan);
            plan.next_stage();
            self.claims.plan(&mount.claim, &mount.claim_options, &mut plan);
        }
        plan.next_stage();

        if let Some(server) = self.source.server() {
            let manifest = |settings: &Workload| manifests::server(observed, server, settings);
            self.deploy(
                Component::Server,
                &target::server(options, observed, server),
                manifest,
                options,
                &mut plan,
            );
        }
        let manifest = |settings: &Workload| manifests::provisioner(observed, target, settings);
        self.deploy(
            Component::Provisioner,
            &target.provisioner(options, observed),
            manifest,
            options,
            &mut plan,
        );

        match change.class_refusal(options) {
            Some(refusal) => plan.refuse(refusal),
            None => class::plan(&target.class.0, &target.class.1, &observed.classes, &mut plan),
        }
        plan.next_stage();
        self.plan_cleanup(&mut plan);
        diff::use_option_names(observed, &target.class.0, &mut plan);
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let rollouts = self.components().iter().flat_map(|component| self.readiness(*component));
        let mounts = self.observed.old_mounts(self.target.mount.as_ref().map(|mount| &mount.claim));
        let server = self.old_server().into_iter().chain(self.old_policies()).map(Slot::gone);
        rollouts.chain(mounts.gone()).chain(server).collect()
    }

    /// The server and the path that nodes mount.
    pub(crate) fn share(&self) -> (&str, &str) {
        (&self.target.share.server, &self.target.share.path)
    }

    pub(crate) fn members(&self) -> Vec<Member> {
        let Self { observed, target, .. } = self;
        let slots = self.components().iter().flat_map(|&component| {
            let slots = observed.slots(component).into_iter().rev();
            slots.filter(move |slot| {
                access::has_role(observed, component) || !slot.kind.name.starts_with("Role")
            })
        });
        let policy =
            self.policies.iter().zip(&self.network).flat_map(|(all, network)| all.wanted(network));
        slots
            .chain(policy)
            .map(Member::of_slot)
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
            self.components().iter().map(|each| &self.observed.objects(*each).deployment);
        deployments
            .any(|deployment| deployment.stored.is_some() && !rollout::of(deployment).is_finished())
    }

    /// The verdicts on a component's claim and its Deployment, if the task waits.
    fn readiness(&self, component: Component) -> Vec<Verdict> {
        let claim = match component {
            Component::Server => self.target.backing.as_ref().map(|(key, _)| key),
            _ => self.target.mount.as_ref().map(|mount| &mount.claim),
        };
        let advice = NfsAdvice {
            component,
            server_is_own: self.source.server().is_some(),
            labelling: self.admission.advice(),
        };
        let rollout =
            self.pods.assess(&self.observed.objects(component).deployment, component, &advice);
        let verdicts = claim.map(|claim| self.claims.assess(claim)).into_iter().chain([rollout]);
        verdicts.filter(|_| self.waits).collect()
    }

    fn metadata(&self, component: Component, options: &NfsOptions) -> Metadata {
        self.observed.names.marked(component, &options.metadata)
    }

    /// Plans a Deployment in a stage of its own. Later steps wait for the rollout: a provisioner
    /// that starts before its server backs off for minutes, and claims of a class without a
    /// provisioner stay Pending.
    fn deploy(
        &self,
        component: Component,
        settings: &Workload,
        manifest: impl Fn(&Workload) -> Value,
        options: &NfsOptions,
        plan: &mut Plan,
    ) {
        let deployment = &self.observed.objects(component).deployment;
        let mut metadata = self.metadata(component, options);
        let was_rejected =
            rollout::of(deployment).rejection().is_some_and(|why| why.contains("PodSecurity"));
        if let Some(level) = self.admission.level().filter(|_| was_rejected) {
            metadata = metadata.annotated(RETRIED_AT_LEVEL, level);
        }
        plan.extend(deployment.ensure_with(settings, manifest, &metadata));
        plan.next_stage();
        plan.hold_for(self.readiness(component));
    }

    /// The in-cluster server's objects, which are removed when the task uses an external server.
    fn old_server(&self) -> Vec<&Slot> {
        if self.source.server().is_some() { vec![] } else { self.observed.slots(Component::Server) }
    }

    fn old_policies(&self) -> Vec<&Slot> {
        self.policies.iter().flat_map(|all| all.unwanted(self.network.as_ref())).collect()
    }

    fn plan_cleanup(&self, plan: &mut Plan) {
        let Self { observed, target, .. } = self;
        observed.old_mounts(target.mount.as_ref().map(|mount| &mount.claim)).plan(plan);
        plan.extend(takeover::record_removal(observed, &target.class.0));
        let removals: Vec<_> = self.old_server().into_iter().filter_map(Slot::removal).collect();
        if let Some(claim) =
            observed.backing.as_ref().filter(|it| !removals.is_empty() && !it.is_terminating())
        {
            plan.warn(format!(
                "The in-cluster server is removed, and its data stays in {}.",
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
