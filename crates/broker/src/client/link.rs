//! Sends a request over the broker's connections.

use std::io;

use http::{Request, Response, StatusCode};
use hyper::body::Bytes;
use slipway_http::{Route, SendError};
use tokio::{
    io::{AsyncWriteExt, BufReader},
    net::UnixStream,
    time::timeout,
};

use super::socket::{self, ANSWER_TIMEOUT};
use crate::{
    Digest,
    protocol::{Call, Headers, ReplyHead, RequestHead, frame, json_frame, read_frame, read_json},
};

/// A route as one identity uses it. Only equal links share a connection.
pub struct Link {
    route: Route,
    key: Digest,
}

pub struct RelayedBody(BufReader<UnixStream>);

impl Link {
    pub fn new(route: Route, identity: Digest) -> Self {
        Self { key: Digest::of(&(&route, identity)), route }
    }

    pub fn key(&self) -> Digest {
        self.key
    }

    /// Returns `None` if there is no broker, in which case nothing was sent.
    pub async fn send(
        &self,
        request: &Request<Bytes>,
    ) -> Option<Result<Response<RelayedBody>, SendError>> {
        let handed_over = timeout(ANSWER_TIMEOUT, self.open(socket::connect()?)).await;
        let stream = handed_over.unwrap_or_else(|late| Err(late.into()));
        Some(exchange(stream.map_err(socket::give_up).ok()?, request).await)
    }

    async fn open(
        &self,
        stream: std::os::unix::net::UnixStream,
    ) -> io::Result<BufReader<UnixStream>> {
        stream.set_nonblocking(true)?;
        let mut stream = BufReader::new(UnixStream::from_std(stream)?);
        stream.write_all(&json_frame(&Call::Relay(self.key))).await?;
        if !read_json::<bool>(&mut stream).await? {
            stream.write_all(&json_frame(&self.route)).await?;
        }
        Ok(stream)
    }
}

async fn exchange(
    mut stream: BufReader<UnixStream>,
    request: &Request<Bytes>,
) -> Result<Response<RelayedBody>, SendError> {
    let head = RequestHead {
        method: request.method().to_string(),
        url: request.uri().to_string(),
        headers: Headers::of(request.headers()),
    };
    stream.write_all(&[json_frame(&head), frame(request.body())].concat()).await.map_err(lost)?;
    let head: Result<ReplyHead, SendError> = read_json(&mut stream).await.map_err(lost)?;
    let ReplyHead { status, headers } = head?;
    let mut reply = Response::new(RelayedBody(stream));
    *reply.status_mut() = StatusCode::from_u16(status).map_err(io::Error::other).map_err(lost)?;
    *reply.headers_mut() = headers.into_map();
    Ok(reply)
}

impl RelayedBody {
    /// Returns `None` at the end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, SendError> {
        let piece = read_frame(&mut self.0).await.map_err(lost)?;
        if !piece.is_empty() {
            return Ok(Some(piece.into()));
        }
        let ending: Result<(), SendError> = read_json(&mut self.0).await.map_err(lost)?;
        ending.map(|()| None)
    }
}

fn lost(error: io::Error) -> SendError {
    socket::give_up(error);
    SendError::BrokerLost
}
