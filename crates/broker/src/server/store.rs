//! The play's shared values, and their locks. The broker does not look inside a value.

use std::{cell::RefCell, collections::HashMap, io, rc::Rc};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::Mutex,
};

use super::Caller;
use crate::{
    Digest,
    protocol::{frame, json_frame, read_frame},
};

#[derive(Default)]
pub(super) struct Store {
    values: RefCell<HashMap<Digest, Vec<u8>>>,
    locks: RefCell<HashMap<Digest, Rc<Mutex<()>>>>,
}

impl Store {
    pub(super) async fn get(&self, key: Digest, mut caller: Caller) -> io::Result<()> {
        let answer = frame(self.values.borrow().get(&key).map_or(&[], Vec::as_slice));
        caller.write_all(&answer).await
    }

    pub(super) async fn put(&self, key: Digest, mut caller: Caller) -> io::Result<()> {
        let value = read_frame(&mut caller).await?;
        self.values.borrow_mut().insert(key, value);
        caller.write_all(&frame(&[])).await
    }

    pub(super) async fn lock(&self, key: Digest, mut caller: Caller) -> io::Result<()> {
        let lock = self.locks.borrow_mut().entry(key).or_default().clone();
        let held = lock.try_lock();
        caller.write_all(&json_frame(&held.is_ok())).await?;
        if held.is_ok() {
            return caller.read(&mut [0]).await.map(drop);
        }
        drop(lock.lock().await);
        caller.write_all(&frame(&[])).await
    }
}
