//! Passes a task's request to its server, and the reply back. Neither is kept.

use std::{cell::RefCell, io, pin::pin, rc::Rc};

use futures_util::future;
use http::Request;
use hyper::body::Bytes;
use slipway_http::{Pool, SendError};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Caller;
use crate::{
    Digest,
    protocol::{Headers, ReplyHead, RequestHead, frame, json_frame, read_frame, read_json},
};

/// Beyond this many links, the connections of the one that was used longest ago are closed.
const MAX_POOLS: usize = 128;

#[derive(Default)]
pub(super) struct Relay {
    /// The one that was used last is at the end.
    pools: RefCell<Vec<(Digest, Rc<Pool>)>>,
}

impl Relay {
    pub(super) async fn pass_on(&self, key: Digest, mut caller: Caller) -> io::Result<()> {
        let pool = self.pool(key, &mut caller).await?;
        let RequestHead { method, url, headers } = read_json(&mut caller).await?;
        let body = Bytes::from(read_frame(&mut caller).await?);
        let request = Request::builder().method(method.as_str()).uri(url).body(body);
        let mut request = request.map_err(io::Error::other)?;
        *request.headers_mut() = headers.into_map();

        // A task that has ended or timed out must not have its request sent afterwards.
        let (mut from_task, to_task) = caller.get_mut().split();
        let hang_up = async { from_task.read(&mut [0]).await };
        future::select(pin!(hang_up), pin!(exchange(&pool, &request, to_task))).await;
        Ok(())
    }

    async fn pool(&self, key: Digest, caller: &mut Caller) -> io::Result<Rc<Pool>> {
        let known = self.touch(key);
        caller.write_all(&json_frame(&known.is_some())).await?;
        if let Some(pool) = known {
            return Ok(pool);
        }
        let route = read_json(caller).await?;
        // Another request may have brought the same route meanwhile.
        if let Some(pool) = self.touch(key) {
            return Ok(pool);
        }
        let pool = Rc::new(Pool::new(&route).map_err(io::Error::other)?);
        let mut pools = self.pools.borrow_mut();
        if pools.len() == MAX_POOLS {
            pools.remove(0);
        }
        pools.push((key, pool.clone()));
        Ok(pool)
    }

    fn touch(&self, key: Digest) -> Option<Rc<Pool>> {
        let mut pools = self.pools.borrow_mut();
        let place = pools.iter().rposition(|(other, _)| *other == key)?;
        pools[place..].rotate_left(1);
        pools.last().map(|(_, pool)| pool.clone())
    }
}

async fn exchange(
    pool: &Pool,
    request: &Request<Bytes>,
    mut task: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let reply = pool.send(request).await;
    let head = reply.as_ref().map(|reply| ReplyHead {
        status: reply.status().as_u16(),
        headers: Headers::of(reply.headers()),
    });
    task.write_all(&json_frame(&head)).await?;
    let Ok(mut body) = reply.map(http::Response::into_body) else { return Ok(()) };
    let ending: Result<(), SendError> = loop {
        match body.chunk().await {
            Ok(Some(piece)) if piece.is_empty() => {}
            Ok(Some(piece)) => task.write_all(&frame(&piece)).await?,
            ending => break ending.map(drop),
        }
    };
    // Free the connection before the task can send its next request.
    drop(body);
    task.write_all(&[frame(&[]), json_frame(&ending)].concat()).await
}
