//! Tests the client against a scripted server on loopback.

use std::{
    fmt::Write as _,
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use serde_json::{Value, json};
use slipway_module::clock;

use super::{MAX_REPLY_BYTES, proxy};
use crate::{Client, Credentials, Digest, Error, Request, Service, StatusCode, Tls, Token};

/// Closes the connection after reading the request.
const LOST: &str = "";

struct Server {
    url: String,
    /// The head of each request, prefixed with the number of its connection.
    requests: Arc<Mutex<Vec<String>>>,
}

fn serve(replies: Vec<String>) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Server {
        url: format!("http://{}", listener.local_addr().unwrap()),
        requests: Arc::default(),
    };
    let (requests, mut replies) = (server.requests.clone(), replies.into_iter());
    thread::spawn(move || {
        for (number, stream) in listener.incoming().enumerate() {
            let mut stream = BufReader::new(stream.unwrap());
            while let Some(head) = read_request(&mut stream) {
                requests.lock().unwrap().push(format!("{number} {head}"));
                let reply = replies.next().unwrap_or_default();
                if reply == LOST || stream.get_mut().write_all(reply.as_bytes()).is_err() {
                    break;
                }
            }
        }
    });
    server
}

fn read_request(stream: &mut impl BufRead) -> Option<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|read| *read > 0)?;
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_end(&mut Vec::new()).ok()?;
    Some(head)
}

impl Server {
    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn reply(code: u16, headers: &[(&str, &str)], body: &str) -> String {
    let mut head = format!("HTTP/1.1 {code} X\r\ncontent-length: {}\r\n", body.len());
    for (name, value) in headers {
        write!(head, "{name}: {value}\r\n").unwrap();
    }
    format!("{head}\r\n{body}")
}

fn ok() -> String {
    reply(200, &[], "{}")
}

fn client() -> Client {
    clock::simulate();
    Client::new(Tls::default(), Duration::from_secs(20), |body| {
        Some(body["why"].as_str()?.to_owned())
    })
}

struct Renewing;

impl Credentials for Renewing {
    const HEADER: &'static str = "x-token";
    const PREFIX: &'static str = "";

    fn identity(&self) -> (&str, Digest) {
        ("", Digest::default())
    }

    fn sign_in(&self, _: &Client) -> Result<Token, Error> {
        Ok(token("second-token"))
    }
}

fn token(value: &str) -> Token {
    Token { value: value.to_owned(), ..Token::default() }
}

fn service(server: &Server) -> Service<Renewing> {
    Service::new(client(), &server.url, Renewing, token("first-token"))
}

#[test]
fn a_read_is_retried_a_bounded_number_of_times() {
    let server = serve(vec![LOST.into(), reply(503, &[], "<html>"), ok()]);
    assert!(client().send(&Request::get("read", &server.url)).is_ok());

    let server = serve(vec![reply(502, &[], "<html>"); 10]);
    let error = client().send(&Request::get("read", &server.url)).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!(
            "Cannot read: {} answered 502 Bad Gateway, and the reply is not from the API. Check \
             the address, and any proxy or load balancer in front of it.",
            server.url
        )
    );
    assert_eq!(server.requests().len(), 6);
}

#[test]
fn a_create_is_repeated_only_if_it_surely_had_no_effect() {
    for doubtful in [LOST.into(), reply(500, &[], ""), reply(504, &[], "")] {
        let server = serve(vec![reply(429, &[], ""), doubtful, ok()]);
        let error = client().send(&Request::post("create", &server.url, json!({}))).unwrap_err();
        assert_eq!((error.in_doubt, server.requests().len()), (true, 2));
    }
}

#[test]
fn retry_after_is_obeyed_unless_it_is_too_long() {
    let server = serve(vec![reply(429, &[("retry-after", "1")], ""), ok()]);
    let started = clock::now();
    assert!(client().send(&Request::get("read", &server.url)).is_ok());
    assert!(clock::since(started) >= Duration::from_secs(1));

    let server =
        serve(vec![reply(429, &[("retry-after", "3600")], r#"{"why": "Slow down."}"#), ok()]);
    let error = client().send(&Request::get("read", &server.url)).unwrap_err();
    assert!(error.is(StatusCode::TOO_MANY_REQUESTS));
    assert_eq!(error.to_string(), "Cannot read: Slow down.");
}

#[test]
fn an_expired_token_is_renewed_once_on_the_same_connection() {
    let expired = || reply(401, &[], "");
    let server = serve(vec![expired(), ok(), expired(), expired(), ok()]);
    let service = service(&server);
    assert!(service.call(&Request::post("create", "things", json!({}))).is_ok());
    assert!(service.call(&Request::get("read", "things")).is_err());
    let requests = server.requests();
    assert!(requests[0].contains("first-token") && requests[1].contains("second-token"));
    assert!(requests.len() == 4 && requests.iter().all(|head| head.starts_with("0 ")));
}

#[test]
fn a_token_follows_no_redirect_to_another_origin() {
    let other = serve(vec![ok()]);
    let away = |to: &str| reply(302, &[("location", to)], "");
    let schemeless = other.url.replace("http:", "");
    let server = serve(vec![away("/moved"), ok(), away(&other.url), away(&schemeless)]);
    let service = service(&server);
    assert!(service.call(&Request::get("read", "things")).is_ok());
    assert!(server.requests()[1].contains("GET /moved"));
    for _ in 0..2 {
        let error = service.call(&Request::get("read", "things")).unwrap_err();
        assert!(error.to_string().contains("credentials are not forwarded"), "{error}");
    }
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_next_link_gives_only_its_query() {
    let other = serve(vec![ok()]);
    let page = |item: u8, next: Option<String>| reply(200, &[], &json!([[item], next]).to_string());
    let link = Some(format!("{}/elsewhere?marker=1", other.url));
    let server =
        serve(vec![page(1, link.clone()), page(2, None), page(1, link.clone()), page(1, link)]);
    let service = service(&server);
    let list = || service.pages::<Value>(&Request::get("list", "things"), crate::Reply::json);
    assert_eq!(list().unwrap(), [1, 2]);
    assert!(server.requests()[1].contains("GET /things?marker=1"));
    assert!(list().is_err(), "a page that leads to itself ends the list");
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn a_reply_has_a_size_limit() {
    let huge = " ".repeat(usize::try_from(MAX_REPLY_BYTES).unwrap() + 1);
    let server = serve(vec![reply(200, &[], &huge)]);
    let error = client().send(&Request::get("read", &server.url)).unwrap_err();
    assert!(error.to_string().contains("is over 32 MiB"), "{error}");
}

#[test]
fn a_silent_server_is_timed_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let request =
        Request::post("create", format!("http://{}", silent.local_addr().unwrap()), json!({}));
    let error = Client::new(Tls::default(), Duration::from_millis(100), |_| None)
        .send(&request)
        .unwrap_err();
    assert!(error.in_doubt && error.to_string().contains("timeout"), "{error}");
}

#[test]
fn the_proxy_is_chosen_by_scheme_and_no_proxy() {
    let chosen = |url: &str| {
        let variable = |name: &str| match name {
            "HTTPS_PROXY" => Some("http://secure:1".to_owned()),
            "all_proxy" => Some("socks5://any:2".to_owned()),
            "NO_PROXY" => Some("example.org, 10.0.0.0/8".to_owned()),
            _ => None,
        };
        proxy::choose(&url.parse().unwrap(), variable).unwrap().map(|proxy| proxy.port())
    };
    assert_eq!(chosen("https://example.com"), Some(1));
    assert_eq!(chosen("http://example.com"), Some(2));
    assert_eq!(chosen("https://keystone.example.org:5000"), None);
    assert_eq!(chosen("https://10.1.2.3"), None);
}
