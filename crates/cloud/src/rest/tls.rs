//! TLS for ureq, whose built-in TLS cannot take an existing rustls configuration.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use rustls::{ClientConfig, ClientConnection, StreamOwned, pki_types::ServerName};
use ureq::{
    Error,
    unversioned::transport::{
        Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, Transport,
        TransportAdapter,
    },
};

/// Without a configuration, connections stay unencrypted.
#[derive(Debug)]
pub(crate) struct Encrypt(pub(crate) Option<Arc<ClientConfig>>);

#[derive(Debug)]
pub(crate) struct Encrypted {
    stream: Stream,
    buffers: LazyBuffers,
}

struct Stream(StreamOwned<ClientConnection, TransportAdapter>);

impl<Plain: Transport> Connector<Plain> for Encrypt {
    type Out = Either<Plain, Encrypted>;

    fn connect(
        &self,
        to: &ConnectionDetails<'_>,
        plain: Option<Plain>,
    ) -> Result<Option<Self::Out>, Error> {
        let (Some(config), true) = (&self.0, to.needs_tls()) else {
            return Ok(plain.map(Either::A));
        };
        let name = ServerName::try_from(slipway_http::host_of(to.uri).to_owned())
            .map_err(|_| Error::Tls("the host's name is not valid"))?;
        let plain: Box<dyn Transport> = Box::new(plain.ok_or(Error::ConnectionFailed)?);
        let mut socket = TransportAdapter::new(plain, to.current_time.clone());
        socket.set_timeout(to.timeout);
        let mut session =
            ClientConnection::new(config.clone(), name).map_err(std::io::Error::other)?;
        session.complete_io(&mut socket)?;
        let buffers =
            LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted {
            stream: Stream(StreamOwned::new(session, socket)),
            buffers,
        })))
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, length: usize, limit: NextTimeout) -> Result<(), Error> {
        Ok(self.stream.within(limit).write_all(&self.buffers.output()[..length])?)
    }

    fn await_input(&mut self, limit: NextTimeout) -> Result<bool, Error> {
        let length = self.stream.within(limit).read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(length);
        Ok(length != 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.0.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl Stream {
    fn within(&mut self, limit: NextTimeout) -> &mut (impl Read + Write) {
        self.0.sock.set_timeout(limit);
        &mut self.0
    }
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.conn.fmt(f)
    }
}
