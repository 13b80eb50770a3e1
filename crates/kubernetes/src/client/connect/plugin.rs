//! Runs a kubeconfig's credential plugin, such as `aws` or `kubelogin`.

use std::{
    io::{self, Read},
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};
use slipway_module::{clock, input, secret};

use super::kubeconfig::{Cluster, Field, Plugin};
use crate::json::without_nulls;

/// Long enough to sign in with a browser.
const TIMEOUT: Duration = Duration::from_mins(1);
/// How long to wait for standard error to close. A browser that the plugin started keeps it open.
const STDERR_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Issued {
    pub(super) token: Field,
    pub(super) client_certificate_data: Field,
    pub(super) client_key_data: Field,
}

pub(super) fn run(plugin: &Plugin, cluster: &Cluster) -> Result<Issued, String> {
    #[derive(Default, Deserialize)]
    struct ExecCredential {
        status: Issued,
    }

    let program = plugin.command.get().ok_or("the kubeconfig's exec section has no command")?;
    let failed = |why: String| {
        format!("the credential plugin {program} {}", why.trim().trim_end_matches('.'))
    };
    let variables =
        plugin.env.iter().flatten().map(|it| (&*it.name, it.value.as_deref().unwrap_or_default()));
    let words = plugin.args.as_deref().unwrap_or_default();
    conceal_secrets(variables.clone(), words);

    let mut child = Command::new(program)
        .args(words)
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request(plugin, cluster).to_string())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| {
            failed(format!(
                "cannot be run: {error}. {}",
                plugin.install_hint.get().unwrap_or_default()
            ))
        })?;
    let (stdout, stderr) =
        (read_in_background(child.stdout.take()), read_in_background(child.stderr.take()));
    let Ok(printed) = stdout.recv_timeout(clock::in_real_time(TIMEOUT)) else {
        let _ended_anyway = child.kill();
        let seconds = TIMEOUT.as_secs();
        return Err(failed(format!(
            "has not finished in {seconds} s. If it asks you to sign in, run kubectl first"
        )));
    };
    let status =
        child.wait().map_err(|error| failed(format!("could not be waited for: {error}")))?;

    let issued = input::yaml::<ExecCredential>(&printed).unwrap_or_default().status;
    secret::conceal(issued.token.get().unwrap_or_default());
    if !status.success() {
        return Err(failed(format!(
            "failed ({status}): {}",
            stderr.recv_timeout(STDERR_TIMEOUT).unwrap_or_default()
        )));
    }
    match issued.token.get().or(issued.client_certificate_data.get()) {
        Some(_) => Ok(issued),
        None => Err(failed("did not print an ExecCredential with a token or a certificate".into())),
    }
}

/// A failing plugin may echo its arguments or environment in its error message.
fn conceal_secrets<'a>(variables: impl Iterator<Item = (&'a str, &'a str)>, words: &'a [String]) {
    let joined = words.iter().filter_map(|word| word.split_once('='));
    let apart = words.windows(2).filter(|two| two[0].starts_with('-') && !two[1].starts_with('-'));
    for (name, value) in variables.chain(joined).chain(apart.map(|two| (&*two[0], &*two[1]))) {
        let name = name.to_lowercase();
        if ["secret", "token", "password", "key"].iter().any(|ending| name.ends_with(ending)) {
            secret::conceal(value);
        }
    }
}

fn request(plugin: &Plugin, cluster: &Cluster) -> Value {
    let about_cluster = (plugin.provide_cluster_info == Some(true)).then(|| {
        let from_file = || input::file(cluster.certificate_authority.get()?.as_ref()).ok();
        let authority = cluster.certificate_authority_data.get().map(str::to_owned);
        let mut extensions = cluster.extensions.iter().flatten();
        json!({
            "server": cluster.server.get(),
            "tls-server-name": cluster.tls_server_name.get(),
            "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify.filter(|skips| *skips),
            "certificate-authority-data": authority.or_else(|| Some(BASE64_STANDARD.encode(from_file()?))),
            "proxy-url": cluster.proxy_url.get(),
            "config": extensions.find(|it| it.name == "client.authentication.k8s.io/exec").map(|it| &it.value),
        })
    });
    without_nulls(json!({
        "kind": "ExecCredential",
        "apiVersion": plugin.api_version.get(),
        "spec": {"cluster": about_cluster, "interactive": false},
    }))
}

fn read_in_background(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let text = pipe.and_then(|pipe| io::read_to_string(pipe.take(MAX_OUTPUT_BYTES)).ok());
        sender.send(text.unwrap_or_default())
    });
    receiver
}
