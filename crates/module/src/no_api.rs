use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Api, Failure, Ledger, schema::Format};

/// The API of a module that uses only its arguments and the files on its host.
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
