//! Resolves `nodes_to_remove` to server ids. A driver ignores an entry that it does not recognize
//! and removes a different server, so each entry is looked up first and sent as an id.

use std::collections::BTreeSet;

use slipway_module::text;

use super::{NodesToRemove, autoscaling};
use crate::magnum::{Cluster, Group, Server, ServerNames};

pub(super) fn server_ids<'a>(
    cluster: &Cluster,
    group: &Group,
    count: u32,
    to_remove: &'a NodesToRemove,
) -> Result<BTreeSet<&'a str>, String> {
    let advice = "Omit nodes_to_remove only if any node may be deleted.";
    let Some(naming) = cluster.driver.server_names else {
        return Err(format!(
            "{} honour nodes_to_remove, and would delete nodes of its own choice. {advice}",
            cluster.driver.does_not(),
        ));
    };
    if autoscaling::autoscaler(cluster).is_some() {
        return Err(format!("its autoscaler chooses the nodes to delete. {advice}"));
    }
    let members: Vec<_> =
        to_remove.servers.iter().filter(|it| is_member(naming, cluster, group, it)).collect();
    let mut ids = BTreeSet::new();
    for entry in &to_remove.entries {
        let named: Vec<_> = members.iter().filter(|it| is_named(naming, it, entry)).collect();
        let [server] = named[..] else {
            return Err(format!(
                "{entry} in nodes_to_remove is not one of its servers, so a different server \
                 would be deleted. Give the name, id or address of one of these servers: {}.",
                text::all_or_none(members.iter().map(|server| &server.name)),
            ));
        };
        ids.insert(server.id.as_str());
    }
    let surplus = group.node_count().saturating_sub(count);
    if ids.len() > surplus as usize {
        return Err(format!(
            "nodes_to_remove has {} servers, and the group shrinks by {surplus}. List fewer \
             servers, or lower node_count.",
            ids.len(),
        ));
    }
    Ok(ids)
}

fn is_named(naming: ServerNames, server: &Server, entry: &str) -> bool {
    let is_its_index = matches!(naming, ServerNames::Stack)
        && server.name.rsplit_once('-').is_some_and(|(_, index)| index == entry);
    is_its_index
        || server.id.eq_ignore_ascii_case(entry)
        || server.name.eq_ignore_ascii_case(entry)
        || server.has_address(entry)
}

fn is_member(naming: ServerNames, cluster: &Cluster, group: &Group, server: &Server) -> bool {
    match naming {
        // Check both address and name: clusters on separate networks can have the same addresses,
        // and stack names are truncated.
        ServerNames::Stack => {
            let mut addresses = group.fields["node_addresses"].as_array().into_iter().flatten();
            addresses.any(|address| address.as_str().is_some_and(|it| server.has_address(it)))
                && server.name.rsplitn(4, '-').nth(3) == Some(&stack_stem(cluster, group))
                && !group.is_masters()
        }
        // Servers of `gpu-large` also match the prefix of `gpu`, so the longest group name wins.
        ServerNames::Deployment => {
            let stack = cluster.stack_id().unwrap_or_default();
            let fits = |it: &&Group| server.name.starts_with(&format!("{stack}-{}-", it.name));
            let owner = cluster.groups.iter().filter(fits).max_by_key(|it| it.name.len());
            owner.is_some_and(|owner| owner.name == group.name)
        }
    }
}

/// The name of a group's Heat stack, without its random suffix.
fn stack_stem(cluster: &Cluster, group: &Group) -> String {
    let stem = if group.is_default() {
        format!("{:.30}", cluster.name)
    } else {
        format!("{:.20}-{:.9}", cluster.name, group.name)
    };
    let stem = stem.to_lowercase().replace(['_', '.'], "-");
    stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn members(naming: ServerNames, group: &Value, servers: &[(&str, &str)]) -> Vec<String> {
        let cluster = json!({"uuid": "1", "name": "My_shop", "cluster_template_id": "2", "stack_id": "kube-abcde"});
        let mut cluster: Cluster = from_value(cluster).unwrap();
        let other = json!({"uuid": "4", "name": "gpu-large"});
        cluster.groups = from_value(json!([group, other])).unwrap();
        let servers = servers.iter().map(|(name, address)| {
            let addresses = json!({"private": [{"addr": address}]});
            from_value::<Server>(json!({"id": "5", "name": name, "addresses": addresses})).unwrap()
        });
        let own = servers.filter(|it| is_member(naming, &cluster, &cluster.groups[0], it));
        own.map(|server| server.name).collect()
    }

    #[test]
    fn a_stacks_server_has_both_its_name_and_one_of_its_addresses() {
        let group = json!({"uuid": "3", "name": "default-worker", "is_default": true, "node_addresses": ["10.0.0.5"]});
        let servers = [
            ("my-shop-7ntbnnuync5c-node-0", "10.0.0.5"),
            ("my-shop-2-7ntbnnuync5c-node-0", "10.0.0.5"),
            ("my-shop-7ntbnnuync5c-master-0", "10.0.0.4"),
        ];
        assert_eq!(members(ServerNames::Stack, &group, &servers), [servers[0].0]);
    }

    #[test]
    fn a_deployments_server_belongs_to_the_longest_name_that_fits() {
        let names = ["kube-abcde-gpu-x1-y1", "kube-abcde-gpu-large-x2-y2", "kube-fghij-gpu-x3-y3"];
        let group = json!({"uuid": "3", "name": "gpu"});
        assert_eq!(members(ServerNames::Deployment, &group, &names.map(|it| (it, ""))), [names[0]]);
    }
}
