//! From the connection options to an access token.

mod identity;
mod options;
mod token;

pub(crate) use self::{identity::Identity, options::Connection, token::Account};
