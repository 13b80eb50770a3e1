//! Label selectors for volumes and nodes. They use sets, so that comparisons ignore order.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LabelKey, Labels, names::LabelValue};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Selector {
    /// Labels that must all be present with these values.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    #[schemars(extend("x-aliases" = ["matchLabels"]))]
    match_labels: Labels,
    /// Conditions that must all be true.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(extend("x-aliases" = ["matchExpressions"]))]
    match_expressions: BTreeSet<Requirement<Operator>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
struct Requirement<O> {
    /// The label's key.
    key: LabelKey,
    /// How the label relates to `values`.
    operator: O,
    /// The values to compare with. `Exists` and `DoesNotExist` take none.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    values: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn matches(&self, labels: Option<&BTreeMap<String, String>>) -> bool {
        let label = |key: &str| labels.and_then(|labels| labels.get(key));
        let holds = |Requirement { key, operator, values }: &Requirement<Operator>| {
            let listed = label(key).is_some_and(|value| values.contains(value));
            match operator {
                Operator::In => listed,
                Operator::NotIn => !listed,
                Operator::Exists => label(key).is_some(),
                Operator::DoesNotExist => label(key).is_none(),
            }
        };
        self.match_labels.pairs().all(|(key, value)| label(key).is_some_and(|has| has == value))
            && self.match_expressions.iter().all(holds)
    }

    /// Each label that a matching object must have, with its acceptable values.
    pub fn required_labels(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        let listed = self.match_expressions.iter().filter(|it| it.operator == Operator::In);
        let listed = listed.map(|it| (&*it.key, it.values.iter().map(String::as_str).collect()));
        self.match_labels.pairs().map(|(key, value)| (key, vec![value])).chain(listed)
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let fits = |requirement: &Requirement<Operator>| {
            matches!(requirement.operator, Operator::In | Operator::NotIn)
                != requirement.values.is_empty()
        };
        let mut values = self.match_expressions.iter().flat_map(|requirement| &requirement.values);
        if values.any(|value| LabelValue::check(value).is_err()) {
            Err("its selector has a value that is not a valid label value")
        } else if self.match_expressions.iter().all(fits) {
            Ok(())
        } else {
            Err("in its selector, In and NotIn need values, and Exists and DoesNotExist take none")
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeAffinity {
    /// What a node must satisfy.
    required: NodeSelector,
}

impl NodeAffinity {
    pub fn check(&self) -> Result<(), &'static str> {
        let fits = |Requirement { operator, values, .. }: &Requirement<NodeOperator>| match operator
        {
            NodeOperator::In | NodeOperator::NotIn => !values.is_empty(),
            NodeOperator::Exists | NodeOperator::DoesNotExist => values.is_empty(),
            NodeOperator::Gt | NodeOperator::Lt => values.len() == 1,
        };
        let terms = self.required.node_selector_terms.iter();
        let mut requirements =
            terms.flat_map(|term| term.match_expressions.iter().chain(&term.match_fields));
        if requirements.all(fits) {
            Ok(())
        } else {
            Err("in its node_affinity, In and NotIn need values, Gt and Lt need exactly one, and \
                 Exists and DoesNotExist take none")
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
struct NodeSelector {
    /// Alternative terms, of which at least one must match.
    #[schemars(length(min = 1), extend("x-aliases" = ["nodeSelectorTerms"]))]
    node_selector_terms: BTreeSet<NodeSelectorTerm>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
struct NodeSelectorTerm {
    /// Conditions on the node's labels, which must all be true.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(extend("x-aliases" = ["matchExpressions"]))]
    match_expressions: BTreeSet<Requirement<NodeOperator>>,
    /// Conditions on the node's fields, which must all be true.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    #[schemars(extend("x-aliases" = ["matchFields"]))]
    match_fields: BTreeSet<Requirement<NodeOperator>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
enum NodeOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TopologyTerm {
    /// Conditions on a node's labels, which must all be true.
    #[schemars(length(min = 1), extend("x-aliases" = ["matchLabelExpressions"]))]
    match_label_expressions: BTreeSet<TopologyRequirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
struct TopologyRequirement {
    /// The label's key, such as `topology.kubernetes.io/zone`.
    key: LabelKey,
    /// The values that the label may have.
    #[schemars(length(min = 1))]
    values: BTreeSet<String>,
}
