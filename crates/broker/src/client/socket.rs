//! Finds the play's broker, and starts it if it is not running.

use std::{
    env,
    fmt::Display,
    fs::{self, DirBuilder, File},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{
            fs::{DirBuilderExt, MetadataExt},
            net::{UnixListener, UnixStream},
            process::CommandExt,
        },
    },
    path::PathBuf,
    process::{Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use slipway_module::Play;

use crate::{Digest, protocol::FLAG};

/// A broker that takes longer than this for its first answer counts as lost.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
/// These change what a host name resolves to. The broker gets no other variable.
const RESOLVER_VARIABLES: [&str; 3] = ["HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS"];

static SOCKET: LazyLock<Option<Socket>> =
    LazyLock::new(|| Socket::of(Play::current()?).map_err(give_up).ok());
static IS_LOST: AtomicBool = AtomicBool::new(false);

pub fn is_available() -> bool {
    !IS_LOST.load(Relaxed) && SOCKET.is_some()
}

pub(super) fn connect() -> Option<UnixStream> {
    SOCKET.as_ref().filter(|_| is_available())?.connect_or_start().map_err(give_up).ok()
}

/// The task does without the broker from now on. The next task starts a new one if need be.
pub(super) fn give_up(why: impl Display) {
    if !IS_LOST.swap(true, Relaxed) {
        tracing::debug!("going on without the broker: {why}");
    }
}

struct Socket {
    play: &'static Play,
    folder: PathBuf,
    open_folder: File,
    name: String,
    may_start_broker: AtomicBool,
}

impl Socket {
    fn of(play: &'static Play) -> io::Result<Self> {
        let folder = play.folder.join("slipway-broker");
        DirBuilder::new().mode(0o700).create(&folder).or_else(|error| {
            if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) }
        })?;
        let open_folder = File::open(&folder)?;
        let status = open_folder.metadata()?;
        if status.uid() != rustix::process::geteuid().as_raw() || status.mode() & 0o077 != 0 {
            return Err(io::Error::other(format!("{} is not private", folder.display())));
        }
        let resolver = Digest::of(&RESOLVER_VARIABLES.map(env::var_os));
        let name = format!("{}-{resolver}", name_of(play));
        Ok(Self { play, folder, open_folder, name, may_start_broker: true.into() })
    }

    fn connect_or_start(&self) -> io::Result<UnixStream> {
        // Only at first, so that a broker that keeps dying is not started for each request.
        let may_start = self.may_start_broker.swap(false, Relaxed);
        match self.connect() {
            Err(_) if may_start => {
                let lock = File::create(self.folder.with_extension("lock"))?;
                lock.lock()?;
                self.connect().or_else(|_| self.start_broker().and_then(|()| self.connect()))
            }
            connected => connected,
        }
    }

    fn connect(&self) -> io::Result<UnixStream> {
        UnixStream::connect(self.address())
    }

    /// An address has room for only about 100 bytes, which the folder's own path may exceed.
    fn address(&self) -> PathBuf {
        if cfg!(target_os = "linux") {
            format!("/proc/self/fd/{}/{}", self.open_folder.as_raw_fd(), self.name).into()
        } else {
            self.folder.join(&self.name)
        }
    }

    /// The socket listens before the broker starts, so no task has to poll for it.
    fn start_broker(&self) -> io::Result<()> {
        let of_this_play = name_of(self.play);
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            // Without a witness, this is what ends the broker of an earlier play.
            if name == self.name || !name.starts_with(&of_this_play) {
                fs::remove_file(entry.path())?;
            }
        }
        let listener = UnixListener::bind(self.address())?;
        let variables = RESOLVER_VARIABLES.map(|name| Some((name, env::var_os(name)?)));
        Command::new(env::current_exe()?)
            .args([FLAG, &self.play.pid.to_string()])
            .arg(self.folder.join(&self.name))
            .args(&self.play.witness)
            .env_clear()
            .envs(variables.into_iter().flatten())
            .current_dir("/")
            // Ansible signals a worker's whole group when it stops one task.
            .process_group(0)
            .stdin(OwnedFd::from(listener))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(drop)
    }
}

fn name_of(play: &Play) -> String {
    Digest::of(&(&play.id, &play.witness)).to_string()
}
