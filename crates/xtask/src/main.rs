//! Rewrites the files that are generated from the modules' and roles' structs.

mod awx;
mod describe;
mod files;
mod formats;
mod modules;
mod roles;
#[cfg(test)]
mod tests;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

const COLLECTION: &str = "slipway.infra";
const AUTHOR: &str = "Slipway contributors";
const OLDEST_ANSIBLE: &str = "2.16.0";

fn main() -> Result<()> {
    for (path, contents) in files::all()? {
        let path = collection_root().join(path);
        fs::create_dir_all(path.parent().context("a generated file has a folder")?)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

fn collection_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
