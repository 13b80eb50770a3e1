//! The smallest possible module: it returns its arguments as it parsed them. The tests compare the
//! result with what Ansible's own validator produces from the same arguments.

use std::{collections::BTreeMap, process::ExitCode};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use slipway_module::{
    Api, Failure, Ledger, Module, Program, Query, State,
    schema::{Format, rules},
    secret::Secret,
};

/// Return the arguments
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(transform = rules::at_most_one_of(&["left", "right"]))]
#[schemars(transform = rules::together(&["user", "group"]))]
#[schemars(transform = rules::required_by("user", &["left"]))]
#[schemars(transform = rules::required_if("state", &json!("absent"), &["right"]))]
struct Echo {
    #[schemars(extend("x-aliases" = ["words"], "x-env" = ["ECHO_TEXT", "ECHO_WORDS"]))]
    text: Option<String>,
    flag: Option<bool>,
    count: Option<i64>,
    ratio: Option<f64>,
    #[schemars(extend("format" = "path"))]
    path: Option<String>,
    texts: Option<Vec<String>>,
    counts: Option<Vec<i64>>,
    table: Option<Map<String, Value>>,
    labels: Option<BTreeMap<String, String>>,
    #[serde(default)]
    state: State,
    part: Option<Part>,
    parts: Option<Vec<Part>>,
    left: Option<String>,
    right: Option<String>,
    user: Option<String>,
    group: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Part {
    #[schemars(extend("x-aliases" = ["title"]))]
    name: String,
    count: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Echoed {
    arguments: Echo,
}

#[derive(Deserialize, JsonSchema)]
struct Nowhere {
    /// Makes the module panic with this value in its message.
    password: Option<Secret>,
}

impl Api for Nowhere {
    const GROUP: &'static str = "nowhere";
    const FORMATS: &'static [Format] = &[];
    type Options = Self;
    type Reader = Self;
    type Receipt = ();

    fn connect(options: Self, _: Ledger<()>) -> Result<Self, Failure> {
        Ok(options)
    }

    fn reader(&self) -> &Self {
        self
    }
}

impl Module for Echo {
    const NAME: &'static str = "echo";
    const EXAMPLES: &'static str = "";
}

impl Query for Echo {
    type Api = Nowhere;
    type Output = Echoed;

    fn observe(&self, nowhere: &Nowhere) -> Result<Echoed, Failure> {
        if let Some(password) = &nowhere.password {
            panic!("the password is {}", password.expose());
        }
        Ok(Echoed { arguments: self.clone() })
    }
}

fn main() -> ExitCode {
    Program::query::<Echo>().to_executable().main()
}
