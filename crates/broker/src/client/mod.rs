//! A task's side of the broker. No failure of the broker is a failure of the task.

mod link;
mod socket;
mod values;

pub use self::{
    link::{Link, RelayedBody},
    socket::is_available,
    values::{Obtained, obtain, recall, remember},
};
