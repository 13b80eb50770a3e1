//! What a task and the broker say to each other. Each call has its own connection to the socket.
//!
//! A frame is a length in four bytes, and then JSON or a piece of a body.

use std::io::{self, Read};

use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::Digest;

/// The argument that makes a binary run as the broker.
pub(crate) const FLAG: &str = "--broker";

/// The first frame. The broker's first answer always comes at once, which shows that it is alive.
#[derive(Serialize, Deserialize)]
pub(crate) enum Call {
    /// The answer is the value, or an empty frame.
    Get(Digest),
    /// The value follows, and an empty one deletes it. The answer is an empty frame.
    Put(Digest),
    /// The answer is whether the lock was free. If not, an empty frame follows once it is. It is
    /// held until the task closes the connection.
    Lock(Digest),
    /// The answer is whether the broker knows this link. If not, the task sends its `Route`. Then
    /// come a `RequestHead` and the body. The reply is a `Result<ReplyHead, SendError>`, the body's
    /// pieces, an empty frame and a `Result<(), SendError>`.
    Relay(Digest),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RequestHead {
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) headers: Headers,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReplyHead {
    pub(crate) status: u16,
    pub(crate) headers: Headers,
}

/// The values are UTF-8: ours are made from strings, and we read no others.
#[derive(Serialize, Deserialize)]
pub(crate) struct Headers(Vec<(String, String)>);

impl Headers {
    pub(crate) fn of(map: &HeaderMap) -> Self {
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        Self(map.iter().map(|(name, value)| (name.to_string(), text(value))).collect())
    }

    pub(crate) fn into_map(self) -> HeaderMap {
        let parse = |(name, value): (String, String)| {
            HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())
        };
        self.0.into_iter().filter_map(parse).collect()
    }
}

pub(crate) fn frame(bytes: &[u8]) -> Vec<u8> {
    let length = u32::try_from(bytes.len()).expect("input is limited to far less");
    [&length.to_be_bytes(), bytes].concat()
}

pub(crate) fn json_frame(message: &impl Serialize) -> Vec<u8> {
    frame(&serde_json::to_vec(message).expect("a message has no keys but strings"))
}

pub(crate) async fn read_frame(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; stream.read_u32().await? as usize];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

pub(crate) async fn read_json<T: DeserializeOwned>(
    stream: &mut (impl AsyncRead + Unpin),
) -> io::Result<T> {
    Ok(serde_json::from_slice(&read_frame(stream).await?)?)
}

pub(crate) fn read_frame_blocking(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut bytes)?;
    Ok(bytes)
}
