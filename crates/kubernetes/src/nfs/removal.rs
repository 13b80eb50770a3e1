//! `state: absent`: everything goes but the namespace and, unless `delete_data`, the backing claim.

use std::rc::Rc;

use k8s_openapi::api::core::v1::{Endpoints, Pod};
use slipway_module::{Failure, State, Verdict};

use super::{
    Member, NfsOptions,
    dependents::Dependents,
    found::Found,
    names::{COMPONENT, Component, INSTANCE},
    rollout::Pods,
    verify::Scratch,
};
use crate::{
    claim::{Claim, ClaimOptions, Claims},
    client::{Key, Object, Reader},
    manage::{self, Leftovers, Part, Plan, Slot},
    values::Name,
};

const LEADER: &str = "control-plane.alpha.kubernetes.io/leader";

pub(crate) struct Removal {
    found: Found,
    dependents: Dependents,
    scratch: Scratch,
    election: Option<Slot<Endpoints>>,
    pods: Pods,
    backing: Key,
    claims: Claims,
    delete_data: bool,
}

impl Removal {
    pub(crate) fn read(
        reader: &Reader,
        options: &NfsOptions,
        waits: bool,
    ) -> Result<Self, Failure> {
        let found = Found::read(reader, options)?;
        let backing = found.names.of(Component::Server);
        let state = if options.delete_data { State::Absent } else { State::Present };
        let wanted = ClaimOptions { state, ..ClaimOptions::default() };
        // A name that no object can have has won no election.
        let election = Some(found.names.election()).filter(|key| Name::check(&key.name).is_ok());
        Ok(Self {
            dependents: Dependents::read(reader, &found)?,
            scratch: Scratch::read(reader, &found.names)?,
            election: election.map(|key| Slot::read(reader, key)).transpose()?,
            pods: if waits { Pods::read(reader, &found.names)? } else { Pods::default() },
            claims: Claims::read(reader, [(&backing, &wanted)].into_iter(), false)?,
            delete_data: options.delete_data,
            backing,
            found,
        })
    }

    pub(crate) fn plan(&self, options: &NfsOptions) -> Plan {
        let found = &self.found;
        let mut plan = Plan::default();
        found.refuse_namesakes(&mut plan);
        if !options.force && self.has_anything_to_remove() {
            let action = format!("remove provisioner {}", found.names.provisioner);
            self.dependents.guard(&action, |_| false, &mut plan);
        }

        // The class first, so that no new claim comes.
        self.classes().plan(&mut plan);
        plan.next_stage();
        plan.extend(found.provisioner.deployment.removal());
        plan.next_stage();

        // Its node cannot unmount a share whose server has gone.
        plan.hold_for(self.pods.gone(Component::Provisioner));
        plan.extend(self.parts().skip(1).filter_map(Part::removal));
        found.old_mounts(None).plan(&mut plan);
        Leftovers { classes: vec![], ..self.scratch.leftovers() }.plan(&mut plan);
        let election = self.election.as_ref().and_then(|slot| slot.stored.as_deref());
        let lock =
            election.filter(|it| it.annotation(LEADER).is_some() && it.body["subsets"].is_null());
        plan.extend(lock.map(manage::delete));
        plan.next_stage();

        if self.delete_data && self.backing_claim().is_some() {
            // Our own server is on its way out. Anyone else's pod is a reason to refuse.
            let is_ours = |pod: &Rc<Pod>| {
                pod.label(INSTANCE) == Some(&found.names.stem)
                    && pod.label(COMPONENT) == Some(Component::Server.label())
            };
            let force =
                self.claims.users(&self.backing).is_some_and(|pods| pods.iter().all(is_ours));
            let options = ClaimOptions { state: State::Absent, force, ..ClaimOptions::default() };
            self.claims.plan(&self.backing, &options, &mut plan);
        }
        plan
    }

    pub(crate) fn assess(&self) -> Vec<Verdict> {
        let backing = if self.delete_data {
            Some(manage::gone(self.backing_claim()))
        } else {
            let note = format!(
                "The data is kept in claim {}. Set delete_data to delete it.",
                self.backing
            );
            self.backing_claim().map(|_| Verdict::DoneWithNote(note))
        };
        let mut verdicts: Vec<Verdict> = self.parts().map(Part::gone).chain(backing).collect();
        verdicts.extend(
            self.pods.gone(Component::Provisioner).chain(self.pods.gone(Component::Server)),
        );
        for leftovers in [self.classes(), self.found.old_mounts(None), self.scratch.leftovers()] {
            verdicts.extend(leftovers.gone());
        }
        verdicts
    }

    /// What stays.
    pub(crate) fn members(&self) -> Vec<Member> {
        let kept = self.backing_claim().filter(|_| !self.delete_data);
        kept.map(|_| Member::of::<Claim>(&self.backing)).into_iter().collect()
    }

    /// The provisioner's Deployment is the first.
    fn parts(&self) -> impl Iterator<Item = &dyn Part> {
        [Component::Provisioner, Component::Server]
            .into_iter()
            .flat_map(|each| self.found.parts(each))
    }

    fn classes(&self) -> Leftovers<'_> {
        Leftovers { classes: self.found.own_classes().collect(), ..Leftovers::default() }
    }

    fn backing_claim(&self) -> Option<&Claim> {
        self.claims.existing.get(&self.backing).filter(|claim| manage::is_ours(&claim.metadata))
    }

    /// After a forced removal the volumes are still there, and are no reason to fail the next run.
    fn has_anything_to_remove(&self) -> bool {
        self.parts().any(Part::is_ours)
            || self.found.own_classes().next().is_some()
            || self.delete_data && self.backing_claim().is_some()
    }
}
