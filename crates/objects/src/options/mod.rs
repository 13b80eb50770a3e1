//! The options that several of the modules share.

mod api_version;
mod connection;
mod wait;

pub(crate) use self::{api_version::ApiVersion, connection::OtherConnection, wait::Wait};
