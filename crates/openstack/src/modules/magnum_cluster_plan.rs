use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use slipway_module::{
    Failure, Module, NoApi, Query, merge,
    schema::{self, Spec},
    text,
};

use crate::cloud::Connection;

type Options = Map<String, Value>;

/// Compute the task options for the role magnum_cluster
///
/// Merges the chosen site's settings over the role's variables, and returns the options for each
/// task. The result may hold credentials. This module is internal to the role, and may change in
/// any release.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct MagnumClusterPlan {
    /// The role's variables without their prefix. They are validated by the modules that receive
    /// them.
    variables: Options,
    /// Per-site settings, by site name.
    #[serde(default)]
    sites: Options,
    /// Which site's settings to use.
    site: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Tasks {
    /// `present` or `absent`.
    state: &'static str,
    /// The options of `magnum_cluster`.
    cluster: Options,
    /// The options of `magnum_cluster_template`, if the cluster has its own template.
    template: Option<Options>,
    /// The options of `magnum_node_group`, by group name.
    node_groups: Options,
    /// The options of `magnum_kubeconfig`, if a kubeconfig is wanted.
    kubeconfig: Option<Options>,
}

impl Module for MagnumClusterPlan {
    const NAME: &'static str = "magnum_cluster_plan";
    const EXAMPLES: &'static str = include_str!("magnum_cluster_plan.yml");
    const RETURNS_ARGUMENTS: bool = true;
}

impl Query for MagnumClusterPlan {
    type Api = NoApi;
    type Output = Tasks;

    fn observe(&self, _: &NoApi) -> Result<Tasks, Failure> {
        let mut cluster = self.at_site()?;
        let mut take = |name: &str| cluster.shift_remove(name).unwrap_or_default();
        let (template, groups, path) = (take("template"), take("node_groups"), take("kubeconfig"));
        let (template, groups) =
            (dictionary("template", template)?, dictionary("node_groups", groups)?);
        if !template.is_empty() && cluster.get("cluster_template").is_some_and(is_given) {
            return Err(Failure::new(
                "Give only one of magnum_cluster_template and magnum_cluster_cluster_template.",
            ));
        }

        let (shared, name) = (shared_options(&cluster), cluster.get("name"));
        let task = |own: Value, given: Options| -> Options {
            shared
                .clone()
                .into_iter()
                .chain(own.as_object().cloned().unwrap_or_default())
                .chain(given)
                .collect()
        };
        let node_groups = groups.into_iter().map(|(group, given)| {
            let given = dictionary(&format!("node_groups.{group}"), given)?;
            let options = task(json!({"cluster": name, "name": group}), given);
            Ok((group, options.into()))
        });
        let is_absent = cluster
            .get("state")
            .is_some_and(|it| text::plain(it).trim().eq_ignore_ascii_case("absent"));
        Ok(Tasks {
            state: if is_absent { "absent" } else { "present" },
            template: (!template.is_empty())
                .then(|| task(json!({"name": name, "replace": true}), template)),
            node_groups: node_groups.collect::<Result<_, Failure>>()?,
            kubeconfig: is_given(&path)
                .then(|| task(json!({"cluster": name, "path": path}), Options::new())),
            cluster,
        })
    }
}

impl MagnumClusterPlan {
    fn at_site(&self) -> Result<Options, Failure> {
        if self.site.is_none() && self.sites.is_empty() {
            return Ok(self.variables.clone());
        }
        let Some((site, settings)) = self.site.as_ref().and_then(|it| self.sites.get_key_value(it))
        else {
            let names: Vec<&str> = self.sites.keys().map(String::as_str).collect();
            let names =
                if names.is_empty() { "there are none".to_owned() } else { names.join(", ") };
            return Err(Failure::new(format!(
                "Set magnum_cluster_site to one of magnum_cluster_sites: {names}."
            )));
        };
        let mut merged = Value::from(self.variables.clone());
        merge(&mut merged, dictionary(&format!("sites.{site}"), settings.clone())?.into());
        dictionary("sites", merged)
    }
}

/// The options that every Magnum module of the role accepts.
fn shared_options(settings: &Options) -> Options {
    let connection = schema::of_args::<Connection>();
    let is_shared = |name: &str| {
        matches!(name, "state" | "wait" | "wait_timeout")
            || Spec::new(&connection).option_called(name).is_some()
    };
    settings
        .iter()
        .filter(|(name, _)| is_shared(name))
        .map(|(name, it)| (name.clone(), it.clone()))
        .collect()
}

fn is_given(value: &Value) -> bool {
    !value.is_null() && value != "" && value != false
}

fn dictionary(variable: &str, value: Value) -> Result<Options, Failure> {
    match value {
        Value::Object(options) => Ok(options),
        other if !is_given(&other) => Ok(Options::new()),
        _ => Err(Failure::new(format!("magnum_cluster_{variable} must be a dictionary."))),
    }
}
