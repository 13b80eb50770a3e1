use std::{cell::OnceCell, marker::PhantomData};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slipway_kubernetes::{
    client::{Cluster, Reader, Submission},
    readiness::ClaimReadiness,
};
use slipway_module::{
    Changes, Failure, Module, Plan, Resource, Verdict, WaitPolicy, schema::rules,
};

use crate::{
    batch::{Batch, Entry, Memory, Tolerance},
    display::HiddenFields,
    intent::{DeleteOptions, Deletion, Intent, Method, Presence, WriteOptions},
    manifest::Manifest,
    options::{OtherConnection, Wait},
    results::{Listed, Output},
    selector,
    target::Target,
};

/// Create, change or delete any Kubernetes object
///
/// Takes the options of `kubernetes.core.k8s`, and returns the same results. All of a task's objects
/// are validated by the server before the first is written. Namespaces and
/// CustomResourceDefinitions are written first, and the rest in the order given.
///
/// A Secret's values are masked in the result, the diff and messages. A deletion that erases the
/// data of a claim causes a warning, also in check mode.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "")]
#[schemars(transform = rules::at_most_one_of(&["template", "resource_definition"]))]
#[schemars(transform = rules::at_most_one_of(&["template", "src"]))]
#[schemars(transform = rules::at_most_one_of(&["name", "generate_name"]))]
pub(super) struct K8s<C> {
    /// `present` creates an object or patches it, `patched` only patches one that exists, and
    /// `absent` deletes it.
    ///
    /// If an object is being deleted, `present` waits until it is gone and creates it again, unless
    /// the definition has `metadata.finalizers`.
    #[serde(default)]
    state: State,
    #[serde(flatten)]
    manifest: Manifest,
    /// A Jinja template of the objects, which Ansible looks for in `templates/` on the controller.
    ///
    /// Give its path, a dictionary, or a list of either. A dictionary has `path`, and may have
    /// `variable_start_string`, `variable_end_string`, `block_start_string`, `block_end_string`,
    /// `newline_sequence`, `trim_blocks` and `lstrip_blocks`.
    #[schemars(extend("x-template" = true, "x-keep-empty" = true))]
    template: Option<Value>,
    /// A prefix from which the server generates a new name, for objects that have no name. Every run
    /// then creates another object.
    generate_name: Option<String>,
    /// Append a hash of its `data` to the name of a ConfigMap or a Secret. The hash does not cover
    /// `binaryData` or `stringData`.
    #[serde(default)]
    append_hash: bool,
    #[serde(flatten)]
    write: WriteOptions,
    /// Label selectors, which must all match. Definitions that do not match are skipped.
    ///
    /// With `state: absent`, they are matched against the stored objects. If no name is given, every
    /// matching object of the kind is deleted: in `namespace`, or else in all namespaces.
    #[schemars(extend("x-keep-empty" = true))]
    label_selectors: Option<Vec<String>>,
    /// With `state: absent`, delete every object of `kind` in `namespace` that matches
    /// `label_selectors`. It is ignored if a name or a definition is given.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["all"]))]
    delete_all: bool,
    /// With `state: absent`, how to delete the objects.
    delete_options: Option<DeleteOptions>,
    /// Continue with the other objects if one is refused or does not become ready. Its result then
    /// has `error`, and the task does not fail.
    #[serde(default)]
    continue_on_error: bool,
    #[serde(flatten)]
    hidden: HiddenFields,
    #[serde(flatten)]
    wait: Wait,
    #[serde(flatten)]
    connection: OtherConnection,
    #[serde(skip)]
    definitions: OnceCell<Result<&'static [Value], Failure>>,
    #[serde(skip)]
    memory: Memory,
    #[serde(skip)]
    claims: PhantomData<C>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    #[default]
    Present,
    Patched,
    Absent,
}

impl<C: ClaimReadiness> Module for K8s<C> {
    const NAME: &'static str = "k8s";
    const EXAMPLES: &'static str = include_str!("k8s.yml");
    const RETURNS_ARGUMENTS: bool = true;

    fn check(&self) -> Result<(), Failure> {
        let conflict = (self.write.apply && self.write.merge_type.is_some())
            .then(|| Failure::new("Give only one of merge_type and apply."));
        let selector = selector::parse("label_selectors", self.selectors()).err();
        Failure::if_any(
            [conflict, selector, self.connection.check().err()].into_iter().flatten().collect(),
        )
    }
}

impl<C: ClaimReadiness> Resource for K8s<C> {
    type Api = Cluster;
    type Output = Output;
    type Observed = Vec<Entry>;
    type Action = Submission;

    const TIMES_EACH_STAGE: bool = true;

    fn observe(&self, reader: &Reader) -> Result<Vec<Entry>, Failure> {
        self.batch().observe(reader, || self.targets(reader))
    }

    fn plan(&self, entries: &Vec<Entry>) -> Plan<Submission> {
        self.batch().plan(entries)
    }

    fn assess(&self, entries: &Vec<Entry>) -> Vec<Verdict> {
        Batch::verdicts(entries)
    }

    fn wait_policy(&self) -> WaitPolicy {
        self.batch().wait_policy()
    }

    fn report(&self, entries: &Vec<Entry>, changes: &Changes) -> Output {
        let batch = self.batch();
        let mut rest = entries.as_slice();
        let mut results = Vec::new();
        for (place, definition) in self.definitions().unwrap_or_default().iter().enumerate() {
            let of_definition;
            (of_definition, rest) =
                rest.split_at(rest.partition_point(|it| it.target.place == place));
            let listed = of_definition
                .iter()
                .map(|entry| Listed::new(batch.report(entry, changes), self.method(entry)));
            let is_selection =
                !definition["metadata"]["name"].is_string() && self.deletes_by_selector();
            if is_selection && !self.deletes_all() {
                results.push(Listed::combined(listed));
            } else {
                results.extend(listed);
            }
        }
        Output::of(results)
    }
}

impl<C: ClaimReadiness> K8s<C> {
    fn batch(&self) -> Batch<'_> {
        let selector = selector::parse("label_selectors", self.selectors()).ok().flatten();
        let intent: Box<dyn Intent> = match self.state {
            State::Absent => Box::new(Deletion { options: self.delete_options.as_ref(), selector }),
            state => Box::new(Presence {
                options: &self.write,
                creates: state == State::Present,
                selector,
            }),
        };
        let tolerance = match &self.write.validate {
            _ if !self.continue_on_error => Tolerance::None,
            Some(validate) if validate.fail_on_error => Tolerance::AllButMalformed,
            _ => Tolerance::All,
        };
        Batch {
            intent,
            wait: &self.wait,
            hidden: &self.hidden,
            tolerance,
            memory: &self.memory,
            assess_claims: C::assess,
        }
    }

    fn selectors(&self) -> &[String] {
        self.label_selectors.as_deref().unwrap_or_default()
    }

    fn definitions(&self) -> Result<&'static [Value], Failure> {
        let load = || self.manifest.load(self.template.as_ref(), self.generate_name.as_deref());
        self.definitions.get_or_init(load).clone()
    }

    fn deletes_all(&self) -> bool {
        self.state == State::Absent
            && self.delete_all
            && self.manifest.is_only_a_kind()
            && self.template.is_none()
    }

    fn deletes_by_selector(&self) -> bool {
        self.state == State::Absent && !self.selectors().is_empty()
    }

    fn targets(&self, reader: &Reader) -> Result<Vec<Target>, Failure> {
        let mut targets = Vec::new();
        for mut target in Target::all(reader, self.definitions()?)? {
            if self.append_hash {
                target.append_hash();
            }
            if target.is_named || !(self.deletes_all() || self.deletes_by_selector()) {
                targets.push(target);
                continue;
            }
            self.manifest.check_selection(&target.definition)?;
            if self.deletes_all() && target.lacks_namespace() {
                let kind = target.kind.name;
                return Err(Failure::new(format!("To delete every {kind}, set namespace too.")));
            }
            targets.extend(target.matching(reader, selector::query(self.selectors()))?);
        }
        Ok(targets)
    }

    fn method(&self, entry: &Entry) -> Method {
        let exists = entry.submission().is_none_or(|it| it.base.is_some());
        if self.state == State::Absent { Method::Delete } else { self.write.method(exists) }
    }
}
