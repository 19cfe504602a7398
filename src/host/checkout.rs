//! The user's project folder, which firedrill only ever reads.
//!
//! The root is the project's folder, and the top is that of the repository around it. The snapshot
//! is a frozen copy of the working tree, uncommitted files included.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::files::walk;
use super::git::{self, Repo};
use super::snapshot::Snapshot;

/// The project as it is on the user's disk. Its list of files and its snapshot are made when first
/// asked for.
#[derive(Debug)]
pub struct Checkout {
    /// The project's folder, which may be a subfolder of the repository.
    pub root: PathBuf,
    pub repo: Option<Repo>,
    /// The user's folder, if this is an edited copy of it. Ignored files come from there, and it is
    /// what the sandbox protects.
    original: Option<Arc<Self>>,
    files: OnceLock<Vec<String>>,
    snapshot: Mutex<Option<Arc<Snapshot>>>,
}

impl Checkout {
    /// Opens the project in this folder, and finds the repository around it, if any.
    pub fn open(root: &Path) -> Result<Self> {
        let canonical = root
            .canonicalize()
            .with_context(|| format!("cannot open the folder {}", root.display()))?;
        ensure!(
            canonical.is_dir(),
            "{} is a file; ROOT must be a folder, and a config goes after --config",
            root.display()
        );
        let repo = Repo::discover(&canonical)?;
        Ok(Self {
            root: canonical,
            repo,
            original: None,
            files: OnceLock::new(),
            snapshot: Mutex::default(),
        })
    }

    /// Opens an edited copy of a project, such as one in which a fix is tried.
    pub fn open_copy(root: &Path, original: &Arc<Self>) -> Result<Self> {
        Ok(Self {
            original: Some(Arc::clone(original)),
            ..Self::open(root)?
        })
    }

    /// Returns the user's own checkout, also if this is a copy.
    pub fn original(&self) -> &Self {
        self.original.as_deref().unwrap_or(self)
    }

    /// Returns the repository, or an error that says that `purpose`, such as "drilling an agent",
    /// needs one.
    pub fn require_repo(&self, purpose: &str) -> Result<&Repo> {
        let root = self.root.display();
        self.repo.as_ref().with_context(|| {
            format!(
                "{root} is not in a git repository, and {purpose} needs one; run `git init` there"
            )
        })
    }

    /// Returns the top of the repository, or the root where there is none.
    pub fn top(&self) -> &Path {
        self.repo.as_ref().map_or(&self.root, |repo| &repo.top)
    }

    /// Returns the project's files, tracked or at least not ignored, relative to the root and
    /// sorted.
    pub fn files(&self) -> Result<&[String]> {
        if let Some(files) = self.files.get() {
            return Ok(files);
        }
        let mut paths = if self.repo.is_some() {
            git::files(&self.root, &[])?
        } else {
            Vec::new()
        };
        // There is no repository, or git ignores this whole folder.
        if paths.is_empty() {
            paths = walk(&self.root).files;
        }
        let mut files: Vec<String> = paths
            .iter()
            .map(|path| path.to_string_lossy().trim_end_matches('/').to_owned())
            .collect();
        files.sort_unstable();
        Ok(self.files.get_or_init(|| files))
    }

    /// Returns the ignored files and folders, which a snapshot leaves out, relative to the top.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        match &self.original().repo {
            Some(repo) => git::ignored(&repo.top),
            None => Ok(walk(&self.original().root).dependency_folders),
        }
    }

    /// Returns the path from the root to a file, if the file is inside it.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = std::path::absolute(path).ok()?;
        let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        Some(
            path.strip_prefix(&self.root)
                .ok()?
                .to_string_lossy()
                .into_owned(),
        )
    }

    /// Returns the project's folder in the snapshot, if one has been taken.
    pub fn frozen_root(&self) -> Option<PathBuf> {
        self.snapshot
            .lock()
            .as_ref()
            .map(|snapshot| snapshot.root())
    }

    /// Returns a frozen copy of the working tree. The first call takes it, and later ones get the
    /// same.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut snapshot = self.snapshot.lock();
        let taken = match snapshot.take() {
            Some(taken) => taken,
            None => Arc::new(Snapshot {
                origin: self.original().top().to_owned(),
                ..Snapshot::take(&self.root, self.repo.as_ref())?
            }),
        };
        Ok(Arc::clone(snapshot.insert(taken)))
    }
}
