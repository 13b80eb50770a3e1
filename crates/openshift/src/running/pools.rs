//! Whether the nodes have restarted into their configuration.
//!
//! ClusterVersion calls an upgrade complete once the masters have restarted, and says nothing of a
//! change of proxy.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use slipway_kubernetes::client::{Dynamic, Filter, IfPermitted, Key, Object, Objects, Reader};
use slipway_module::{Failure, Verdict};

use super::{condition, explanation, items, kinds, text};

type Pool = Dynamic;

/// Where a rendered configuration has the cluster's proxy.
const PROXY_FILE: &str = "/etc/mco/proxy.env";

#[derive(Default)]
pub(crate) struct Pools {
    all: Objects<Pool>,
    proxies: Objects<Dynamic>,
    rendered: Objects<Dynamic>,
}

impl Pools {
    pub(crate) fn read(reader: &Reader) -> Result<Self, Failure> {
        // A cluster whose control plane is hosted elsewhere has none.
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
        self.all.iter().map(|pool| match self.lag(pool) {
            None => Verdict::Done,
            Some(_) if pool.body["spec"]["paused"] == true => Verdict::DoneWithWarning(format!(
                "The {} is paused, so its nodes have not been updated.",
                pool.subject()
            )),
            Some(lag) => Verdict::Pending(format!("The {} {lag}.", pool.subject())),
        })
    }

    /// What keeps a pool from being up to date.
    fn lag(&self, pool: &Pool) -> Option<String> {
        let status = &pool.body["status"];
        let [updated, all] = ["updatedMachineCount", "machineCount"]
            .map(|key| status[key].as_u64().unwrap_or_default());
        // The condition Updated is also false while someone has cordoned a node.
        let is_updated =
            status["observedGeneration"].as_i64() >= pool.metadata.generation && updated == all;
        let lacks_proxy = self.lacks_proxy(pool).unwrap_or_default();
        if is_updated && !lacks_proxy {
            return None;
        }
        // The condition Degraded has no message. These two do.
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

    /// For a while after a change of proxy, a pool still reports that it is up to date. `None` if
    /// its configuration does not tell.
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

/// The operator adds the cluster's own networks to those that bypass the proxy.
fn holds_proxy(file: &str, spec: &Value) -> bool {
    let setting = |name| file.lines().find_map(|it| it.strip_prefix(name)).unwrap_or_default();
    let bypassing: Vec<&str> = setting("NO_PROXY=").split(',').map(str::trim).collect();
    let mut wanted = text(&spec["noProxy"]).split(',').map(str::trim);
    setting("HTTP_PROXY=") == text(&spec["httpProxy"])
        && setting("HTTPS_PROXY=") == text(&spec["httpsProxy"])
        && wanted.all(|it| it.is_empty() || bypassing.contains(&it))
}
