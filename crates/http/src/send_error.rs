//! Why a request got no whole reply, in a form that the broker can pass on.

use std::{error::Error as StdError, io};

use serde::{Deserialize, Serialize};
use slipway_module::text;

use crate::Cause;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SendError {
    /// The server has not acted on the request.
    Unreachable(String),
    Interrupted(String),
    Untrusted(String),
    Invalid(String),
    BrokerLost,
}

impl SendError {
    pub(crate) fn before_sending(error: &(dyn StdError + 'static)) -> Self {
        Self::classified(error, Self::Unreachable)
    }

    pub(crate) fn after_sending(error: &(dyn StdError + 'static)) -> Self {
        Self::classified(error, Self::Interrupted)
    }

    fn classified(error: &(dyn StdError + 'static), otherwise: fn(String) -> Self) -> Self {
        let is_of_tls = causes(error).any(<dyn StdError>::is::<rustls::Error>);
        (if is_of_tls { Self::Untrusted } else { otherwise })(text::root_cause(error))
    }

    pub fn at(self, server: &str) -> Cause {
        let server = server.to_owned();
        match self {
            Self::Unreachable(why) => Cause::Unreachable { server, why },
            Self::Interrupted(why) => Cause::Interrupted { server, why },
            Self::Untrusted(why) => Cause::Untrusted { server, why },
            Self::Invalid(why) => Cause::Invalid(why),
            Self::BrokerLost => Cause::BrokerLost,
        }
    }
}

/// Iterates over an error's causes, including those inside an `io::Error`, which `source` skips.
pub(crate) fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}
