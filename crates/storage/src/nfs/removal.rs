//! `state: absent` deletes everything except the namespace and, without `delete_data`, the backing
//! claim. If the task names one of several classes, only that class is deleted.

use slipway_kubernetes::{
    client::{Key, Object, Reader},
    manage::{self, Plan, Slot},
    values::Name,
};
use slipway_module::{Failure, State, Verdict, text};

use super::{
    Member, Mode, NfsOptions, backing, deletion_set::DeletionSet, dependents::Dependents, kinds,
    names::Component, network::ServedKinds, network_policy::Policies,
    observed::ObservedProvisioner, rollout::Pods, verify::Scratch,
};
use crate::{
    claim::{Claim, ClaimOptions, Claims, Context},
    class::{Class, backup_key},
    volume::Volume,
};

const LEADER: &str = "control-plane.alpha.kubernetes.io/leader";

pub(crate) struct Removal {
    observed: ObservedProvisioner,
    dependents: Dependents,
    scratch: Scratch,
    election: Option<Slot>,
    policies: Policies,
    pods: Pods,
    /// The backing claim, if it is to be deleted.
    erased: Option<(Key, ClaimOptions)>,
    claims: Claims,
    /// The class that the task names, if the provisioner has other classes and is therefore kept.
    only_class: Option<Key>,
}

impl Removal {
    pub(crate) fn read(
        reader: &Reader,
        options: &NfsOptions,
        waits: bool,
    ) -> Result<Self, Failure> {
        let (observed, _) = reader.together(|| {
            Ok((ObservedProvisioner::read(reader, options)?, ServedKinds::read(reader)?))
        })?;
        let named = options.storage_class_name.as_deref().map(Key::global);
        let only_class = named.filter(|named| !observed.own_classes_except(named).is_empty());
        let erased = backing_claim(&observed).filter(|_| options.delete_data).map(|claim| {
            let context = Context {
                former_user: Some(observed.server.deployment.key.name.clone()),
                ..Context::default()
            };
            (
                claim.key(),
                ClaimOptions {
                    state: State::Absent,
                    force: options.force,
                    context,
                    ..ClaimOptions::default()
                },
            )
        });
        let disturbs_server = !options.force
            && only_class.is_none()
            && (observed.service.is_ours()
                || observed.server.deployment.is_ours()
                || erased.is_some());
        // If the name is not a valid object name, no leader election object can exist.
        let election = Some(observed.names.election()).filter(|key| Name::check(&key.name).is_ok());
        let (dependents, scratch, election, policies, pods, claims) = reader.together(|| {
            Ok((
                Dependents::read(reader, &observed, disturbs_server)?,
                Scratch::read(reader, &observed.names)?,
                election
                    .clone()
                    .map(|key| Slot::read(reader, kinds::ENDPOINTS, key))
                    .transpose()?,
                Policies::read(reader, &observed.names)?,
                if waits { Pods::read(reader, &observed.names)? } else { Pods::default() },
                Claims::read(reader, erased.iter().map(|(key, options)| (key, options)), false)?,
            ))
        })?;
        Ok(Self {
            observed,
            dependents,
            scratch,
            election,
            policies,
            pods,
            erased,
            claims,
            only_class,
        })
    }

    pub(crate) fn plan(&self, options: &NfsOptions) -> Plan {
        let mut plan = Plan::default();
        self.observed.refuse_name_conflicts(&mut plan);
        match &self.only_class {
            Some(class) => self.plan_one_class(class, options, &mut plan),
            None => self.plan_everything(options, &mut plan),
        }
        plan
    }

    fn plan_one_class(&self, class: &Key, options: &NfsOptions, plan: &mut Plan) {
        if options.delete_data {
            plan.refuse(format!("Cannot delete_data. {}", self.why_it_stays(class)));
        }
        let classes = self.classes();
        if !options.force && !classes.classes.is_empty() {
            let survives =
                |volume: &Volume| volume.class_name() != class.name || !volume.erases_data();
            self.dependents.guard(&format!("remove storage class {class}"), survives, plan);
        }
        classes.plan(plan);
    }

    fn why_it_stays(&self, class: &Key) -> String {
        format!(
            "The provisioner {} stays, because it serves storage class {}. To remove it with all \
             its classes, omit storage_class_name.",
            self.observed.names.provisioner,
            text::all_of(self.observed.own_classes_except(class)),
        )
    }

    fn plan_everything(&self, options: &NfsOptions, plan: &mut Plan) {
        let observed = &self.observed;
        if !options.force && self.has_anything_to_remove() {
            let erasing =
                if self.erased.is_some() { " and erase all of its server's data" } else { "" };
            let action = format!("remove provisioner {}{erasing}", observed.names.provisioner);
            self.dependents.guard(&action, |_| false, plan);
            self.dependents.guard_clients(&action, plan);
        }
        if !options.delete_data {
            backing::guard_against_deletion(observed, &self.dependents.all_volumes, plan);
        } else if options.mode() == Mode::External && self.has_anything_to_remove() {
            plan.warn("delete_data deletes nothing on an external share.".to_owned());
        }

        // Delete the classes first, so that no new claim is provisioned.
        self.classes().plan(plan);
        plan.next_stage();
        plan.extend(observed.provisioner.deployment.removal());
        plan.next_stage();

        // Wait for the provisioner's pod to stop: its node cannot unmount the share once the server
        // is gone.
        plan.hold_for(self.pods.gone(Component::Provisioner));
        plan.extend(self.slots().skip(1).filter_map(Slot::removal));
        observed.old_mounts(None).plan(plan);
        DeletionSet { classes: vec![], ..self.scratch.deletion_set() }.plan(plan);
        let election = self.election.as_ref().and_then(|slot| slot.stored.as_deref());
        let lock =
            election.filter(|it| it.annotation(LEADER).is_some() && it.body["subsets"].is_null());
        plan.extend(lock.map(manage::delete));
        plan.next_stage();

        plan.hold_for(self.pods.gone(Component::Server));
        plan.extend(self.policies.unwanted(None).into_iter().filter_map(Slot::removal));
        if let Some((key, options)) = &self.erased {
            self.claims.plan(key, options, plan);
            if let Some(volume) = self.claims.volume_of(key).filter(|volume| !volume.erases_data())
            {
                plan.warn(format!(
                    "delete_data deletes claim {key}, but not the data: {} has reclaim_policy \
                     Retain. To erase it, delete its disk in the storage system, and then the volume.",
                    volume.subject(),
                ));
            }
        }
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        if let Some(class) = &self.only_class {
            return self
                .classes()
                .gone()
                .chain([Verdict::DoneWithNote(self.why_it_stays(class))])
                .collect();
        }
        let kept = self.kept_claim().map(|claim| {
            Verdict::DoneWithNote(format!(
                "The data is kept in {}. Set delete_data to delete it.",
                claim.subject()
            ))
        });
        let erased = self.erased.as_ref().map(|_| manage::gone(backing_claim(&self.observed)));
        let slots = self.slots().chain(self.policies.unwanted(None));
        let mut verdicts: Vec<Verdict> = slots.map(Slot::gone).chain(kept).chain(erased).collect();
        verdicts.extend(
            self.pods.gone(Component::Provisioner).chain(self.pods.gone(Component::Server)),
        );
        for deletion_set in
            [self.classes(), self.observed.old_mounts(None), self.scratch.deletion_set()]
        {
            verdicts.extend(deletion_set.gone());
        }
        verdicts
    }

    /// The objects that are kept.
    pub(crate) fn members(&self) -> Vec<Member> {
        let mut members: Vec<_> =
            self.kept_claim().map(|claim| Member::of::<Claim>(&claim.key())).into_iter().collect();
        if let Some(class) = &self.only_class {
            let slots = self.slots().chain(self.policies.unwanted(None));
            members.extend(slots.filter(|slot| slot.is_ours()).map(Member::of_slot));
            let others = self.observed.own_classes_except(class).into_iter();
            members.extend(others.map(|name| Member::of::<Class>(&Key::global(name))));
        }
        members
    }

    /// The objects of both components, starting with the provisioner's Deployment.
    fn slots(&self) -> impl Iterator<Item = &Slot> {
        [Component::Provisioner, Component::Server]
            .into_iter()
            .flat_map(|each| self.observed.slots(each))
    }

    fn classes(&self) -> DeletionSet<'_> {
        let is_deleted = |class: &&Class| {
            self.only_class
                .as_ref()
                .is_none_or(|only| [only, &backup_key(only)].contains(&&class.key()))
        };
        DeletionSet {
            classes: self.observed.own_classes().filter(is_deleted).collect(),
            ..DeletionSet::default()
        }
    }

    fn kept_claim(&self) -> Option<&Claim> {
        backing_claim(&self.observed)
            .filter(|claim| self.erased.is_none() && !claim.is_terminating())
    }

    /// Volumes remain after a forced removal. They must not fail the next run, which has nothing
    /// left to remove.
    fn has_anything_to_remove(&self) -> bool {
        self.slots().any(Slot::is_ours)
            || self.observed.own_classes().next().is_some()
            || self.erased.is_some()
    }
}

fn backing_claim(observed: &ObservedProvisioner) -> Option<&Claim> {
    observed.backing.as_deref().filter(|claim| manage::is_ours(&claim.metadata))
}
