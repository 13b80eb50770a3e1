//! A process that keeps connections, tokens and discovery from one task of a play to the next.
//!
//! The first task that needs it starts it, from its own binary. It decides nothing: a task reads
//! its own settings, signs in by itself, and names what it shares by a [`Digest`] of everything
//! that this depends on. So a task that loses the broker can carry on alone.

mod client;
mod digest;
mod protocol;
mod server;

pub use client::{Link, Obtained, RelayedBody, is_available, obtain, recall, remember};
pub use digest::Digest;
pub use server::serve_or;
