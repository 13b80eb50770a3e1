//! Stops the module when its caller has exited, so nothing is written after a playbook is killed.

use std::{io, process, thread};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::retry_on_intr,
};

/// Exits as soon as nothing can read the result. This also works over SSH, where no signal arrives.
/// An async job keeps running, because Ansible's wrapper outlives the playbook and keeps reading.
pub(crate) fn exit_when_gone() {
    let watch = || {
        let stdout = io::stdout();
        // `poll` reports a closed pipe or terminal even when no events are requested.
        let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
        if retry_on_intr(|| poll(&mut watched, None)).is_ok()
            && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
        {
            process::exit(1);
        }
    };
    if let Err(error) = thread::Builder::new().spawn(watch) {
        tracing::debug!("cannot watch for the caller to exit: {error}");
    }
}
