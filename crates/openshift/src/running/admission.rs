//! Decides which certificate signing requests come from the expected nodes, and approves them.

use std::net::IpAddr;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use slipway_kubernetes::{
    client::{Dynamic, Object, Objects, Write},
    manage::Plan,
    values::{IpAddress, Name},
};
use slipway_module::{Change, Step, Verdict, fields::Difference};

use super::{
    condition,
    csr::{Identity, NODES, requested_identity},
    explanation, items, text,
};

pub(crate) type Request = Dynamic;

const CLIENT: &str = "kubernetes.io/kube-apiserver-client-kubelet";
const SERVING: &str = "kubernetes.io/kubelet-serving";
/// The service account in a node's ignition config, which the kubelet uses until it has a
/// certificate.
const BOOTSTRAPPER: &str =
    "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper";
/// A node counts as down after this long without a heartbeat. A running kubelet reports every five
/// minutes.
const LONG_SILENCE: SignedDuration = SignedDuration::from_mins(30);
/// How long to wait for a serving certificate request. A kubelet that needs one retries every 32
/// seconds.
const SERVING_DELAY: SignedDuration = SignedDuration::from_secs(90);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Expected {
    /// The nodes that may join.
    nodes: Vec<ExpectedNode>,
    /// A domain that the nodes' names may have as a suffix.
    domain: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
struct ExpectedNode {
    /// The node's host name.
    name: Name,
    /// Every IP address that the node's serving certificate may contain.
    #[schemars(extend("x-aliases" = ["ip"]))]
    addresses: Vec<IpAddress>,
}

pub(crate) struct Observed {
    pub(crate) requests: Objects<Request>,
    pub(crate) nodes: Objects<Dynamic>,
    pub(crate) now: Timestamp,
}

impl Expected {
    pub(crate) fn plan(&self, observed: &Observed) -> Plan {
        let mut plan = Plan::default();
        for request in observed.pending() {
            match self.validate(request, observed) {
                Ok(node) => plan.push(approval(request, node)),
                Err(why) => plan.warn(format!("The {} is left pending: {why}.", request.subject())),
            }
        }
        plan
    }

    pub(crate) fn assess(&self, observed: &Observed) -> Vec<Verdict> {
        let verdicts = self.nodes.iter().map(|expected| {
            let name = &expected.name;
            match self.joined(expected, observed) {
                Some(node)
                    if observed.is_ready(node)
                        && observed.may_request_serving_certificate(node) =>
                {
                    Verdict::Pending(format!(
                        "The node {name} may yet ask for a serving certificate."
                    ))
                }
                Some(node) if observed.is_ready(node) => Verdict::Done,
                Some(node) if was_silent(node, observed.now) => Verdict::Pending(format!(
                    "The node {name} has not reported since {}. Check that its machine is running.",
                    text(&condition(node, "Ready")["lastHeartbeatTime"])
                )),
                Some(node) => Verdict::Pending(format!(
                    "The node {name} is not Ready: {}.",
                    explanation(condition(node, "Ready"))
                )),
                None => Verdict::Pending(format!(
                    "The node {name} has not joined. Look at its console."
                )),
            }
        });
        verdicts.collect()
    }

    pub(crate) fn ready(&self, observed: &Observed) -> Vec<String> {
        let is_ready = |it| self.joined(it, observed).is_some_and(|node| observed.is_ready(node));
        self.nodes.iter().filter(|it| is_ready(it)).map(|it| it.name.to_string()).collect()
    }

    pub(crate) fn yet_to_join(&self, observed: &Observed) -> usize {
        self.nodes.iter().filter(|it| self.joined(it, observed).is_none()).count()
    }

    /// Returns the name of the node that a legitimate request is for, or the reason not to approve
    /// it.
    pub(crate) fn validate(&self, request: &Request, observed: &Observed) -> Result<&str, String> {
        let spec = &request.body["spec"];
        let Identity { user, names } =
            requested_identity(text(&spec["request"])).ok_or("it is not for a node")?;
        let claimed = user.strip_prefix("system:node:").ok_or("it is not for a node")?;
        let node = self.nodes.iter().find(|it| self.is_name_of(it, claimed));
        let node = node.ok_or_else(|| format!("{claimed} is not one of the nodes"))?;

        let (sender, is_client) = (text(&spec["username"]), spec["signerName"] == CLIENT);
        let is_own = sender == user && items(&spec["groups"]).contains(&json!(NODES));
        let purpose = if is_client { "client auth" } else { "server auth" };
        let is_usual = |usage| ["digital signature", "key encipherment", purpose].contains(&usage);
        let belongs_to_node = |name: &str| {
            self.is_name_of(node, name)
                || node.addresses.iter().any(|it| it.parse::<IpAddr>() == name.parse())
        };
        if !(is_own || is_client && sender == BOOTSTRAPPER) {
            Err(format!("it is for {claimed}, and comes from {sender}"))
        } else if !is_own
            && self
                .joined(node, observed)
                .is_some_and(|it| !was_unreachable_when_requested(it, request))
        {
            Err(format!(
                "{claimed} has joined already, and may still be running. It can join again once it \
                 has been unreachable for {} minutes",
                LONG_SILENCE.as_mins()
            ))
        } else if !items(&spec["usages"]).iter().map(text).all(is_usual) {
            Err("it asks for a usage that no kubelet needs".to_owned())
        } else if let Some(name) =
            names.iter().find(|it| is_client || !it.as_deref().is_some_and(belongs_to_node))
        {
            Err(format!(
                "it names {}, which is not allowed for {claimed}",
                name.as_deref().unwrap_or("an identity of an unsupported type")
            ))
        } else {
            Ok(&node.name)
        }
    }

    fn is_name_of(&self, node: &ExpectedNode, name: &str) -> bool {
        name == &*node.name
            || self.domain.as_ref().is_some_and(|domain| name == format!("{}.{domain}", node.name))
    }

    fn joined<'a>(&self, node: &ExpectedNode, observed: &'a Observed) -> Option<&'a Dynamic> {
        observed.nodes.iter().find(|it| self.is_name_of(node, it.name()))
    }
}

impl Observed {
    /// Also checks the heartbeat: just after a cluster is powered on, its nodes still show the
    /// Ready condition from before the shutdown.
    fn is_ready(&self, node: &Dynamic) -> bool {
        condition(node, "Ready")["status"] == "True" && !was_silent(node, self.now)
    }

    /// Whether a node that has just been admitted may still request a serving certificate. A
    /// rejoining node is Ready at once, and only its request reveals that its serving certificate
    /// expired too.
    fn may_request_serving_certificate(&self, node: &Dynamic) -> bool {
        let user = format!("system:node:{}", node.name());
        let has_asked_since = |admission: &Request| {
            self.requests.iter().any(|it| {
                it.body["spec"]["signerName"] == SERVING
                    && it.body["spec"]["username"] == user
                    && it.metadata.creation_timestamp >= admission.metadata.creation_timestamp
            })
        };
        self.requests.iter().any(|it| {
            let approved = text(&condition(it, "Approved")["lastUpdateTime"]).parse();
            approved.is_ok_and(|at| self.now.duration_since(at) < SERVING_DELAY)
                && it.body["spec"]["username"] == BOOTSTRAPPER
                && requested_identity(text(&it.body["spec"]["request"]))
                    .is_some_and(|it| it.user == user)
                && !has_asked_since(it)
        })
    }

    /// The kubelets' requests that are neither approved nor denied.
    pub(crate) fn pending(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|it| {
            [CLIENT, SERVING].contains(&text(&it.body["spec"]["signerName"]))
                && items(&it.body["status"]["conditions"]).is_empty()
        })
    }
}

/// Whether the node had long been unreachable when the request was created, as happens once its
/// certificate expires. Using the creation time ensures that a request that an impostor sent while
/// the node was healthy is never approved.
fn was_unreachable_when_requested(node: &Dynamic, request: &Request) -> bool {
    let asked = request.metadata.creation_timestamp.as_ref();
    condition(node, "Ready")["status"] == "Unknown"
        && asked.is_some_and(|it| was_silent(node, it.0))
}

fn was_silent(node: &Dynamic, at: Timestamp) -> bool {
    let heard = text(&condition(node, "Ready")["lastHeartbeatTime"]).parse::<Timestamp>();
    heard.is_ok_and(|heard| at.duration_since(heard) >= LONG_SILENCE)
}

fn approval(request: &Request, node: &str) -> Step<Write> {
    let condition = json!({
        "type": "Approved",
        "status": "True",
        "reason": "ExpectedNode",
        "message": format!("Approved by slipway.infra for node {node}."),
    });
    Step::new(
        Change::update(
            request.subject(),
            &[Difference::in_place("approved_for", json!(null), json!(node))],
        ),
        Write::approve(request, json!({"status": {"conditions": [condition]}})),
    )
}
