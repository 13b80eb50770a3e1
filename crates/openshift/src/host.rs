//! Read-only access to the host that the module runs on.

use std::{
    env, fs,
    io::{self, ErrorKind},
    path::Path,
    process::Command,
};

use slipway_module::Failure;

/// Reads a file. A missing file counts as empty.
pub(crate) fn read(path: &str) -> Result<String, Failure> {
    match fs::read(path) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(unreadable(path, &error)),
    }
}

pub(crate) fn read_existing(path: &str) -> Result<String, Failure> {
    fs::read_to_string(path).map_err(|error| unreadable(path, &error))
}

pub(crate) fn exists(path: &str) -> Result<bool, Failure> {
    Path::new(path).try_exists().map_err(|error| unreadable(path, &error))
}

pub(crate) fn home() -> Result<String, Failure> {
    let home = env::home_dir().and_then(|it| it.into_os_string().into_string().ok());
    home.ok_or_else(|| Failure::new("This user has no home directory. Run the role as root."))
}

/// Runs a program with one argument and returns its stdout, or `None` if it cannot be run.
pub(crate) fn output_of(program: &str, argument: &str) -> Option<String> {
    String::from_utf8(Command::new(program).arg(argument).output().ok()?.stdout).ok()
}

fn unreadable(path: &str, error: &io::Error) -> Failure {
    Failure::new(format!("Cannot read {path}: {error}. Run the role as root."))
}
