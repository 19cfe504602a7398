//! The sandbox of one copy of the project: its folders, and what lasts from one of its commands to the next.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Result;

use super::grants::{Grants, real_path};
use super::mirror;
use super::policy::{Needs, Places, Policy, Role};
use super::request::{Backend, Layers, Mirror, Request, path_in_layer};
use super::tool_folders::{OFFLINE_VARIABLES, ToolPaths};
use super::wrap::Wrapped;
use crate::host::scratch;

/// Folders that programs write to without asking `TMPDIR`.
const SHARED_TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// Dropping it removes the writes that were discarded.
pub struct Confinement {
    places: Places,
    /// The caches that tools write to on every run, each with its variable.
    caches: Vec<(&'static str, PathBuf)>,
    /// Holds the layers, and a folder for each running command. No command can write to it.
    folder: PathBuf,
}

impl Confinement {
    /// For commands whose own folder is `private`. Its working files go beside that folder.
    pub fn new(private: &Path, checkout: &Path, runs_in_checkout: bool) -> Self {
        let tools = ToolPaths::find();
        let mut customary = tools.written;
        customary.extend(SHARED_TEMPORARY_FOLDERS.iter().map(|folder| real_path(Path::new(folder))));
        customary.extend(env::home_dir().map(|home| real_path(&home)));
        customary.retain(|folder| folder.is_dir() && folder.parent().is_some());
        let places = Places {
            private: private.to_owned(),
            checkout: checkout.to_owned(),
            runs_in_checkout,
            customary,
            downloads: tools.downloads,
        };
        Self { places, caches: tools.caches, folder: private.with_extension("sandbox") }
    }

    /// With these places and no caches.
    pub(super) fn bare(places: Places, folder: PathBuf) -> Self {
        Self { places, caches: Vec::new(), folder }
    }

    fn layers(&self) -> Layers {
        Layers { setup: self.folder.join("setup"), upper: self.folder.join("upper") }
    }

    /// The sandbox for one command.
    pub fn wrap(&self, backend: Backend, needs: &Needs, grants: &Grants) -> Result<Wrapped> {
        let mut places = self.places.clone();
        if backend.has_overlays() {
            // A cache that the user does not have yet is made in a layer, and so leaves nothing behind.
            places.downloads.retain(|path| path.exists());
        }
        let mirrors = self.mirrors(backend, needs.role);
        for (_, mirror) in &mirrors {
            mirror::create(mirror, backend.has_supervisor)?;
        }
        fs::create_dir_all(&self.folder)?;
        let folder = tempfile::Builder::new().prefix("command-").tempdir_in(&self.folder)?.keep();
        Ok(Wrapped::new(Request {
            backend,
            policy: Policy::new(needs, &places, grants),
            folder,
            layers: self.layers(),
            mirrors: mirrors.into_iter().map(|(_, mirror)| mirror).collect(),
        }))
    }

    /// The caches that need a stand-in, because no overlay takes the writes to them. `setup` fills the real ones.
    fn mirrors(&self, backend: Backend, role: Role) -> Vec<(&'static str, Mirror)> {
        let mut mirrors = Vec::new();
        for (variable, source) in &self.caches {
            let needs_mirror = if backend.has_overlays() {
                !self.places.customary.iter().any(|folder| source.starts_with(folder))
            } else {
                role != Role::Setup
            };
            if needs_mirror {
                let path = self.places.private.join("caches").join(variable);
                mirrors.push((*variable, Mirror { path, source: source.clone() }));
            }
        }
        mirrors
    }

    /// Points tools at the stand-ins for their caches, and tells them if there is no network.
    pub fn adjust_variables(
        &self,
        backend: Backend,
        needs: &Needs,
        grants: &Grants,
        variables: &mut BTreeMap<OsString, OsString>,
    ) {
        for (variable, mirror) in self.mirrors(backend, needs.role) {
            // A throwaway home has a cache folder of its own, which needs no stand-in.
            let value = variables.get(OsStr::new(variable));
            if !value.is_some_and(|value| Path::new(value).starts_with(&self.places.private)) {
                variables.remove(OsStr::new(&variable.to_uppercase()));
                variables.insert(variable.into(), mirror.path.into());
            }
        }
        if !needs.has_network(grants) {
            for (variable, value) in OFFLINE_VARIABLES {
                variables.entry(variable.into()).or_insert_with(|| value.into());
            }
        }
    }

    /// Makes what has been written so far outlast every reset. Call it once, after `setup`.
    pub fn keep_discarded_writes(&self) -> io::Result<()> {
        let layers = self.layers();
        if layers.upper.exists() { fs::rename(layers.upper, layers.setup) } else { Ok(()) }
    }

    /// Forgets what commands wrote outside their copy, so that one mutant's damage cannot fail the next one's tests.
    /// Build caches are kept.
    pub fn forget_discarded_writes(&self) -> io::Result<()> {
        if self.layers().upper.exists() { self.forget_writes_below(Path::new("/")) } else { Ok(()) }
    }

    /// `folder` is the real path of a folder that the upper layer has.
    fn forget_writes_below(&self, folder: &Path) -> io::Result<()> {
        let caches = || self.caches.iter().map(|(_, cache)| cache);
        for entry in fs::read_dir(path_in_layer(&self.layers().upper, folder))? {
            let entry = entry?;
            let real = folder.join(entry.file_name());
            let is_on_the_way = caches().chain(&self.places.customary).any(|kept| kept.starts_with(&real));
            let hides_real_folder = is_opaque(&entry.path()) && real.exists();
            if !is_on_the_way || !entry.file_type()?.is_dir() || hides_real_folder {
                scratch::remove(&entry.path())?;
            } else if !caches().any(|cache| *cache == real) {
                self.forget_writes_below(&real)?;
            }
        }
        Ok(())
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = scratch::remove(&self.folder);
    }
}

/// Whether an overlay shows nothing that lies below this folder of a layer, as after `rm -r` and `mkdir`.
fn is_opaque(folder: &Path) -> bool {
    rustix::fs::getxattr(folder, "user.overlay.opaque", &mut [0_u8; 1]).is_ok()
}
