//! The broker's process.

mod lifetime;
mod relay;
mod store;

use std::{env, io, os::fd::AsFd, process::ExitCode, rc::Rc, time::Duration};

use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use tokio::{
    io::BufReader,
    net::{UnixListener, UnixStream},
    task::{self, LocalSet},
};

use self::{lifetime::Lifetime, relay::Relay, store::Store};
use crate::protocol::{Call, FLAG, read_json};

/// The most that macOS allows.
const MAX_DESCRIPTORS: u64 = 10_240;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

type Caller = BufReader<UnixStream>;

/// The `main` of every binary: it runs as the broker if it was started as one, or else as a module.
pub fn serve_or(run_module: impl FnOnce() -> ExitCode) -> ExitCode {
    let mut words = env::args_os().skip(1);
    if words.next().is_none_or(|first| first != FLAG) {
        return run_module();
    }
    Lifetime::parse(words).map_or(ExitCode::FAILURE, |lifetime| {
        serve(&lifetime).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    })
}

fn serve(lifetime: &Lifetime) -> io::Result<()> {
    slipway_module::resolver::use_built_in_services();
    forbid_core_dumps()?;
    // Each request in flight takes a descriptor.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = Some(maximum.unwrap_or(u64::MAX).min(MAX_DESCRIPTORS));
    setrlimit(Resource::Nofile, Rlimit { current, maximum }).ok();

    let listener =
        std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = LocalSet::new().block_on(&runtime, async {
        task::spawn_local(accept_all(UnixListener::from_std(listener)?));
        lifetime.end().await;
        Ok(())
    });
    // Dropping it would wait for a look-up of a host name.
    runtime.shutdown_background();
    served
}

/// A dump would put the credentials on the disk. Linux ignores the limit if dumps go to a program.
fn forbid_core_dumps() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?)
}

async fn accept_all(listener: UnixListener) {
    let shared = Rc::new((Store::default(), Relay::default()));
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // It may be out of descriptors. The requests in flight go on, and free some.
            #[expect(clippy::disallowed_methods, reason = "no task is waiting here")]
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            continue;
        };
        // The socket's folder keeps other users out, except root.
        if stream.peer_cred().is_ok_and(|peer| peer.uid() == geteuid().as_raw()) {
            let shared = shared.clone();
            task::spawn_local(async move { answer(BufReader::new(stream), &shared).await });
        }
    }
}

async fn answer(mut caller: Caller, (store, relay): &(Store, Relay)) -> io::Result<()> {
    match read_json(&mut caller).await? {
        Call::Get(key) => store.get(key, caller).await,
        Call::Put(key) => store.put(key, caller).await,
        Call::Lock(key) => store.lock(key, caller).await,
        Call::Relay(key) => relay.pass_on(key, caller).await,
    }
}
