//! Checks whether each MachineConfigPool's nodes have rebooted into its current configuration.
//!
//! ClusterVersion is not enough: it reports an upgrade as complete once the masters have rebooted,
//! and does not track proxy changes.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use slipway_kubernetes::client::{Dynamic, Filter, IfPermitted, Key, Object, Objects, Reader};
use slipway_module::{Failure, Verdict};

use super::{condition, explanation, items, kinds, text};

type Pool = Dynamic;

/// The file that holds the cluster's proxy settings in a rendered MachineConfig.
const PROXY_FILE: &str = "/etc/mco/proxy.env";

#[derive(Default)]
pub(crate) struct Pools {
    all: Objects<Pool>,
    proxies: Objects<Dynamic>,
    rendered: Objects<Dynamic>,
}

impl Pools {
    pub(crate) fn read(reader: &Reader) -> Result<Self, Failure> {
        // A cluster with a hosted control plane has no MachineConfigPools.
        if !reader.serves(kinds::MACHINE_CONFIG_POOL)? {
            return Ok(Self::default());
        }
        let mut pools = Self {
            all: reader.list_of(kinds::MACHINE_CONFIG_POOL, Filter::default())?,
            proxies: reader.list_of(kinds::PROXY, Filter::default()).if_permitted()?,
            rendered: Objects::default(),
        };
        if pools.proxy().is_some() {
            let targets: Vec<Key> = pools.all.iter().map(target).collect();
            pools.rendered = reader.get_all_of(kinds::MACHINE_CONFIG, &targets).if_permitted()?;
        }
        Ok(pools)
    }

    pub(crate) fn assess(&self) -> impl Iterator<Item = Verdict> {
        self.all.iter().map(|pool| match self.outdated_reason(pool) {
            None => Verdict::Done,
            Some(_) if pool.body["spec"]["paused"] == true => Verdict::DoneWithWarning(format!(
                "The {} is paused, so its nodes have not been updated.",
                pool.subject()
            )),
            Some(why) => Verdict::Pending(format!("The {} {why}.", pool.subject())),
        })
    }

    /// Returns the reason, if any, why a pool is not up to date.
    fn outdated_reason(&self, pool: &Pool) -> Option<String> {
        let status = &pool.body["status"];
        let [updated, all] = ["updatedMachineCount", "machineCount"]
            .map(|key| status[key].as_u64().unwrap_or_default());
        // Compare the counts, because the condition Updated is also false while a node is cordoned.
        let is_updated =
            status["observedGeneration"].as_i64() >= pool.metadata.generation && updated == all;
        let lacks_proxy = self.lacks_proxy(pool).unwrap_or_default();
        if is_updated && !lacks_proxy {
            return None;
        }
        // The condition Degraded has no message, so read these two instead.
        let troubles = ["NodeDegraded", "RenderDegraded"].map(|kind| condition(pool, kind));
        Some(match troubles.into_iter().find(|it| it["status"] == "True") {
            Some(trouble) => format!("is degraded: {}", explanation(trouble)),
            None if lacks_proxy => "has not been given the cluster's proxy".to_owned(),
            None => format!("is updating: {updated} of its {all} nodes are done"),
        })
    }

    fn proxy(&self) -> Option<&Value> {
        let spec = &self.proxies.get(&Key::global("cluster"))?.body["spec"];
        ["httpProxy", "httpsProxy"].iter().any(|it| !text(&spec[it]).is_empty()).then_some(spec)
    }

    /// Whether the pool's rendered config lacks the cluster's proxy, or `None` if that is unknown.
    /// The pool's status is not enough: for a while after a proxy change, it still says up to date.
    fn lacks_proxy(&self, pool: &Pool) -> Option<bool> {
        let config = &self.rendered.get(&target(pool))?.body["spec"]["config"];
        let file = items(&config["storage"]["files"]).iter().find(|it| it["path"] == PROXY_FILE)?;
        let encoded = text(&file["contents"]["source"]).strip_prefix("data:,")?;
        Some(!holds_proxy(&percent_decode_str(encoded).decode_utf8_lossy(), self.proxy()?))
    }
}

fn target(pool: &Pool) -> Key {
    Key::global(text(&pool.body["spec"]["configuration"]["name"]))
}

/// The file's `NO_PROXY` may have extra entries, because the operator adds the cluster's own
/// networks.
fn holds_proxy(file: &str, spec: &Value) -> bool {
    let setting = |name| file.lines().find_map(|it| it.strip_prefix(name)).unwrap_or_default();
    let bypassing: Vec<&str> = setting("NO_PROXY=").split(',').map(str::trim).collect();
    let mut wanted = text(&spec["noProxy"]).split(',').map(str::trim);
    setting("HTTP_PROXY=") == text(&spec["httpProxy"])
        && setting("HTTPS_PROXY=") == text(&spec["httpsProxy"])
        && wanted.all(|it| it.is_empty() || bypassing.contains(&it))
}
