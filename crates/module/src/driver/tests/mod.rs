//! Tests the driver against fake APIs, on a simulated clock.

mod ledger;
mod life_cycle;

use serde_json::Value;

use crate::{Module, Program, Resource, args::Invocation, clock};

fn invoke<R: Module + Resource>(options: Value, check_mode: bool) -> Value {
    clock::simulate();
    let invocation = Invocation { options, check_mode, diff: true, ..Invocation::default() };
    let module = Program::resource::<R>().to_executable();
    module.run(invocation, &module.args_schema())
}

fn message(result: &Value) -> &str {
    assert_eq!(result["failed"], true, "{result}");
    result["msg"].as_str().unwrap()
}
