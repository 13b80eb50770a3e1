//! Turns the connection options into an access token.

mod identity;
mod options;
mod token;

pub(crate) use self::{identity::Identity, options::Connection, token::Account};
