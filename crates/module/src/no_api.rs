use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Api, Failure, Ledger, schema::Format};

/// For a module that works only from its arguments and its host's files.
#[derive(Deserialize, JsonSchema)]
pub struct NoApi {}

impl Api for NoApi {
    const GROUP: &'static str = "local";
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
