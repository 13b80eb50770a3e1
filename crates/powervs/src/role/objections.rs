//! What would otherwise show only when half of the cluster has been built.

use std::collections::BTreeSet;

use slipway_cloud::Lenient;
use slipway_module::{State, fields::Settings};

use super::{Roster, names::Kind};
use crate::{Plan, cloud::Collection, instance::InstanceSettings, values::PublicKey};

impl Roster<'_> {
    /// A plan with no steps. Check mode only warns of what an earlier task could provide.
    pub(crate) fn objections(&self) -> Plan {
        let mut plan = Plan::default();
        plan.refusals.extend(self.key_fault());
        if self.options.state == State::Present {
            plan.refusals.extend(self.bastion_count_fault().into_iter().chain(self.offer_faults()));
            self.check_network(&mut plan);
            for kind in Kind::ALL {
                if self.of_kind(kind).any(|host| self.is_new(host)) {
                    self.check_image(kind, &mut plan);
                }
            }
        }
        // The nodes of every kind share one image.
        plan.refusals.dedup();
        plan.missing.dedup();
        if !plan.refusals.is_empty() {
            plan.refusals.append(&mut plan.missing);
        }
        plan
    }

    fn key_fault(&self) -> Option<String> {
        let id = &self.found.names.id;
        // Everyone who uses one prefix in one workspace is given the same id.
        let to_prove = self.stored_key().filter(|_| self.options.cluster_id.is_none());
        if to_prove.is_none() && self.options.state == State::Absent {
            return None;
        }
        let Some(key) = (if to_prove.is_some() { self.own_key() } else { self.public_key() })
        else {
            return Some(format!(
                "There is no {}. Give ocp_powervs_public_key_file or ocp_powervs_public_key.",
                self.key_file.path,
            ));
        };
        if let Err(why) = PublicKey::check(key) {
            return Some(format!("ocp_powervs_public_key, or its file: {why}"));
        }
        (PublicKey::essence(to_prove?) != PublicKey::essence(key)).then(|| {
            format!(
                "The cluster {id} was built with another key. For a cluster of your own, change \
                 ocp_powervs_cluster_id_prefix. If this one is yours, set ocp_powervs_cluster_id to \"{}\".",
                id.rsplit('-').next().unwrap_or_default(),
            )
        })
    }

    fn bastion_count_fault(&self) -> Option<String> {
        let is_fixed = if self.has_two_bastions() {
            self.found.has(&Collection::Volumes, &self.found.names.nfs_volume())
        } else {
            self.found.has_two_bastions()
        };
        is_fixed.then(|| {
            format!(
                "The count of ocp_powervs_bastion cannot change for {}, whose nodes rely on the shared \
                 addresses or the NFS volume. Build another cluster.",
                self.found.names.id,
            )
        })
    }

    fn offer_faults(&self) -> BTreeSet<String> {
        let (offer, given) = (&self.found.snapshot.offer, self.options);
        let is_adding = self.hosts.iter().any(|host| self.is_new(*host));
        let system = offer.system(given.system_type.as_deref().filter(|_| is_adding));
        let mut checks = vec![("system_type".to_owned(), system.map(drop))];
        for entry in self.volumes() {
            let is_boot = !self.found.names.owns_volume(entry["name"].text());
            let current = &self.found.get(&Collection::Volumes, entry["name"].text())["diskType"];
            let tier = entry["disk_type"].as_str().filter(|it| current != *it);
            checks.push((
                if is_boot { "boot_volume_type" } else { "volume_type" }.to_owned(),
                offer.check_tier(tier),
            ));
        }
        for host in &self.hosts {
            let current = self.found.instances.get(host).map(InstanceSettings::read);
            let size = self.settings(*host).or(&current.unwrap_or_default());
            checks.push((host.kind.to_string(), size.check()));
            checks
                .push(("boot_volume_type".to_owned(), offer.check_tier(self.new_boot_tier(*host))));
        }
        let faults =
            checks.into_iter().filter_map(|(variable, check)| Some((variable, check.err()?)));
        faults.map(|(variable, why)| format!("ocp_powervs_{variable}: {why}.")).collect()
    }

    fn check_network(&self, plan: &mut Plan) {
        let name = &self.found.network;
        match self.found.snapshot.find(&Collection::Networks, name) {
            Ok(Some(_)) => {}
            Ok(None) => plan.needs(format!(
                "The workspace has no network {name}. Make it with powervs_network, or correct \
                 ocp_powervs_network_name."
            )),
            Err(why) => plan.refuse(format!("ocp_powervs_network_name: {why}.")),
        }
    }

    fn check_image(&self, kind: Kind, plan: &mut Plan) {
        let (variable, advice) = match kind {
            Kind::Bastion => ("ocp_powervs_rhel_image_name", "Import RHEL 9"),
            _ => ("ocp_powervs_rhcos_image_name", "Import RHCOS"),
        };
        let Some(name) = self.image(kind) else {
            return plan
                .refuse(format!("Give {variable}. {advice} into the workspace if it has none."));
        };
        let is_stock = kind == Kind::Bastion && !self.found.has(&Collection::Images, name);
        let images = if is_stock { Collection::StockImages } else { Collection::Images };
        match self.found.snapshot.find(&images, name) {
            Err(why) => plan.refuse(format!("{variable}: {why}.")),
            Ok(None) => plan.needs(format!(
                "The workspace has no image {name}. {advice} into it, or correct {variable}."
            )),
            Ok(Some(image)) if is_stock && image["name"].text().starts_with("RHEL10") => {
                plan.refuse(format!(
                    "{variable}: RHEL 10 has no DHCP server that a bastion can use. Choose RHEL 9."
                ));
            }
            Ok(Some(image)) if image["state"] != "active" => plan.needs(format!(
                "The image {name} is {}. Wait until it is active.",
                image["state"].text(),
            )),
            Ok(Some(_)) => {}
        }
    }
}
