//! Ansible's module protocol, and the life cycle that every module shares:
//!
//! ```text
//! arguments -> coerce -> validate -> [ observe -> plan -> apply -> wait ] -> report
//! ```
//!
//! A module is its arguments struct, with [`Module`] and either [`Resource`] or [`Query`]
//! implemented on it. A [`Program`] makes that into something to run or to document.

mod api;
mod args;
mod caller;
mod checked;
mod cli;
mod console;
mod driver;
mod failure;
pub mod fields;
pub mod input;
mod journal;
mod limits;
mod module;
mod mount_secrets;
mod plan;
mod program;
mod resolver;
pub mod schema;
pub mod secret;
pub mod text;
mod vault;
mod verdict;
mod wait;
mod warnings;

pub use api::{Action, Api, Outcome};
pub use args::{boolean, read_as};
pub use checked::StringMap;
pub use cli::dispatch;
pub use driver::Trial;
pub use failure::Failure;
pub use journal::Changes;
pub use module::{Module, Patience, Query, Resource, State};
pub use plan::{Change, NOT_YET_KNOWN, Plan, Step, View};
pub use program::{Program, Role};
pub use verdict::Verdict;
pub use warnings::warn;
