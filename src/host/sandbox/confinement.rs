//! The sandbox of one copy of the project: its folders, and what lasts from one of its commands to
//! the next. The layer is the folder in which overlay mounts collect writes outside the copy. A
//! mirror is a writable stand-in for a cache that no overlay covers.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, io};

use anyhow::Result;
use parking_lot::Mutex;

use super::grants::{Grants, real_path};
use super::layer::Layer;
use super::mirror;
use super::policy::{Needs, Places, Policy, Role};
use super::request::{Backend, Layout, Mirror, NamespaceFiles, Request};
use super::shared_namespaces::SharedNamespaces;
use super::tool_folders::{OFFLINE_VARIABLES, SHARED_TEMPORARY_FOLDERS, ToolPaths};
use super::wrap::Wrapped;
use crate::host::scratch;

/// The sandbox state that the commands of one copy share. Dropping it removes the layer.
pub struct Confinement {
    places: Places,
    /// The caches that tools write to on every run, each with its variable.
    caches: Vec<(&'static str, PathBuf)>,
    /// Holds the layer and each command's events. No command can write to it.
    folder: PathBuf,
    layer: Layer,
    namespaces: Mutex<Option<Arc<SharedNamespaces>>>,
    names_used: AtomicUsize,
}

impl Confinement {
    /// Plans the sandbox for commands whose own folder is `private`, with the user's tool folders.
    /// Its working files go beside that folder.
    pub fn new(private: &Path, checkout: &Path, runs_in_checkout: bool) -> Self {
        let tools = ToolPaths::find();
        let mut customary = tools.written;
        customary.extend(
            SHARED_TEMPORARY_FOLDERS
                .iter()
                .map(|folder| real_path(Path::new(folder))),
        );
        customary.extend(env::home_dir().map(|home| real_path(&home)));
        customary.retain(|folder| folder.is_dir() && folder.parent().is_some());
        let places = Places {
            private: private.to_owned(),
            checkout: checkout.to_owned(),
            runs_in_checkout,
            customary,
            downloads: tools.downloads,
        };
        Self::with_places(places, tools.caches)
    }

    pub(super) fn with_places(places: Places, caches: Vec<(&'static str, PathBuf)>) -> Self {
        let folder = places.private.with_extension("sandbox");
        let cache_paths: HashSet<PathBuf> = caches.iter().map(|(_, cache)| cache.clone()).collect();
        let mut overlaid = places.customary.clone();
        if places.runs_in_checkout {
            overlaid.push(places.checkout.clone());
        }
        let layer = Layer::new(folder.join("upper"), cache_paths, overlaid);
        Self {
            places,
            caches,
            folder,
            layer,
            namespaces: Mutex::default(),
            names_used: AtomicUsize::new(0),
        }
    }

    /// A path in its folder that has not been used.
    fn new_path(&self, prefix: &str) -> PathBuf {
        self.folder.join(format!(
            "{prefix}-{}",
            self.names_used.fetch_add(1, Ordering::SeqCst)
        ))
    }

    /// Prepares the sandbox for one command, and creates the mirrors and namespaces that it needs.
    pub fn wrap(&self, backend: Backend, needs: &Needs, grants: &Grants) -> Result<Wrapped> {
        let mut places = self.places.clone();
        if backend.has_overlays() && needs.role == Role::Setup {
            // A cache that the user does not have yet is made in the layer, and so leaves nothing behind.
            places.downloads.retain(|path| path.exists());
        }
        let mirrors: Vec<Mirror> = self
            .mirrors(backend, needs.role)
            .into_iter()
            .map(|(_, mirror)| mirror)
            .collect();
        for mirror in &mirrors {
            mirror::create(mirror, backend.has_supervisor)?;
        }
        fs::create_dir_all(&self.folder)?;
        let mut request = Request {
            backend,
            policy: Policy::new(needs, &places, grants),
            events: self.new_path("events"),
            namespaces: NamespaceFiles::default(),
            mirrors,
            is_control: needs.is_control,
            is_guard: needs.is_guard,
            counts_by_child: needs.counts_by_child,
        };
        if !backend.has_overlays() {
            return Ok(Wrapped::new(request, None));
        }
        let namespaces = self.namespaces_for(backend, &request.policy)?;
        request.namespaces = namespaces.files();
        request.policy.rules.clone_from(&namespaces.rules);
        Ok(Wrapped::new(request, Some(namespaces)))
    }

    /// Returns the namespaces of the last command if they fit this policy, and otherwise makes new
    /// ones in their place.
    fn namespaces_for(&self, backend: Backend, policy: &Policy) -> Result<Arc<SharedNamespaces>> {
        let mut current = self.namespaces.lock();
        if let Some(namespaces) = current
            .as_ref()
            .filter(|namespaces| namespaces.fits(policy))
        {
            return Ok(Arc::clone(namespaces));
        }
        // Two overlays must not use the layer at once.
        *current = None;
        let work_folder = self.new_path("work");
        fs::create_dir(&work_folder)?;
        let layout = Layout {
            backend,
            policy: policy.clone(),
            upper_layer: self.layer.folder.clone(),
            work_folder,
        };
        Ok(Arc::clone(
            current.insert(Arc::new(SharedNamespaces::make(&layout)?)),
        ))
    }

    /// The caches that need a stand-in, because no overlay takes the writes to them. `setup` fills the real ones.
    fn mirrors(&self, backend: Backend, role: Role) -> Vec<(&'static str, Mirror)> {
        let mut mirrors = Vec::new();
        for (variable, source) in &self.caches {
            let needs_mirror = if backend.has_overlays() {
                !self
                    .places
                    .customary
                    .iter()
                    .any(|folder| source.starts_with(folder))
            } else {
                role != Role::Setup
            };
            if needs_mirror {
                let path = self.places.private.join("caches").join(variable);
                mirrors.push((
                    *variable,
                    Mirror {
                        path,
                        source: source.clone(),
                    },
                ));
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
                variables
                    .entry(variable.into())
                    .or_insert_with(|| value.into());
            }
        }
    }

    /// Makes what has been written outside the copy so far outlast every reset. Call it after `setup`.
    pub fn keep_discarded_writes(&mut self) -> io::Result<()> {
        self.layer.keep_all()
    }

    /// Forgets what commands wrote outside their copy, so that one mutant's damage cannot fail the next one's tests.
    pub fn forget_discarded_writes(&mut self) -> io::Result<()> {
        for entry in self.layer.entries_to_forget()? {
            // A layer must not change under a mounted overlay.
            self.namespaces = Mutex::default();
            scratch::remove(&entry)?;
        }
        Ok(())
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.namespaces = Mutex::default();
        let _ = scratch::remove(&self.folder);
    }
}
