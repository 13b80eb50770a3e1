//! Stops a run whose caller has gone, so that nothing is written after a playbook is killed.

use std::{io, process, thread};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::retry_on_intr,
};

/// Exits once nothing can read the result. That holds over SSH too, where no signal arrives. An
/// async job goes on, since Ansible's wrapper outlives the playbook and keeps reading.
pub(crate) fn exit_when_gone() {
    let watch = || {
        let stdout = io::stdout();
        // A closed pipe or terminal is reported without being asked for.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
        {
            process::exit(1);
        }
    };
    if let Err(error) = thread::Builder::new().spawn(watch) {
        tracing::debug!("cannot watch for the caller's end: {error}");
    }
}
