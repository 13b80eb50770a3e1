use http::Request;
use slipway_http::Error;

use super::{
    Key, Kind, Reader,
    transport::{PlainText, built},
};

/// Which part of a pod's log to read. The default is all of its only container's.
#[derive(Clone, Copy, Debug, Default)]
pub struct LogOptions<'a> {
    pub container: Option<&'a str>,
    pub previous: bool,
    pub since_seconds: Option<u32>,
    pub tail_lines: Option<u32>,
}

impl Reader {
    /// A log is not cached, so do not read it inside `together`.
    pub fn log(&self, kind: Kind, key: &Key, options: LogOptions<'_>) -> Result<String, Error> {
        let parameters = [
            ("container", options.container.map(str::to_owned)),
            ("previous", options.previous.then(|| "true".to_owned())),
            ("sinceSeconds", options.since_seconds.map(|it| it.to_string())),
            ("tailLines", options.tail_lines.map(|it| it.to_string())),
        ];
        let given = parameters.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let request = Request::get(format!("{}/log?{query}", kind.path(key))).extension(PlainText);
        let action = format!("read the log of {}", kind.subject(key));
        let reply = self.fetcher.transport.send(&action, built(request, Vec::new()));
        Ok(String::from_utf8_lossy(&self.fetcher.runtime.block_on(reply)?).into_owned())
    }
}
