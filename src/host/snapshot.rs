//! A frozen copy of the working tree, uncommitted and untracked files included.
//!
//! The copy is a repository of its own that borrows the user's objects. Unlike `git worktree`,
//! that registers nothing in the user's repository and shares no branch or stash with it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::git::{self, Repo};
use super::scratch::Scratch;
use super::secrets::file_names::is_secret_file;
use super::{copy, files, interrupt};
use crate::text::hash::{self, Digest};
use crate::text::pattern;

/// The frozen copy from which every worktree of a run is made.
#[derive(Debug)]
pub struct Snapshot {
    pub scratch: Arc<Scratch>,
    /// The top of the checkout that was copied.
    pub origin: PathBuf,
    /// The top of the copy.
    pub top: PathBuf,
    /// The path from the top to the root.
    pub prefix: PathBuf,
    /// Covers every file's name, content and executable bit.
    pub digest: String,
    /// The files of secrets, such as `.env`, that git neither tracks nor ignores, from the top.
    pub untracked_secret_files: Vec<PathBuf>,
}

impl Snapshot {
    /// Copies the project in the folder `root`, with all of the repository around it.
    pub(super) fn take(root: &Path, repo: Option<&Repo>) -> Result<Self> {
        let origin = repo.map_or(root, |repo| &repo.top).to_owned();
        let scratch = Arc::new(Scratch::new(Some(&origin))?);
        let top = scratch.path().join("snapshot");
        let prefix = root.strip_prefix(&origin)?.to_owned();
        fs::create_dir(&top)?;
        let mut files = if repo.is_some() {
            files_with_submodules(&origin)?
        } else {
            files::walk(&origin).files
        };
        // Otherwise `>0.json` and `>1.json` would make two shards differ in their files.
        files.retain(|file| !files::is_stdout(&origin.join(file)));
        files.sort();
        let mut digest = Digest::default();
        digest.add(prefix.as_os_str().as_bytes());
        copy_files(&origin, &top, &files, &mut digest)?;
        ensure!(
            top.join(&prefix).is_dir(),
            "git lists no file in {}; is the folder ignored?",
            root.display()
        );
        let untracked_secret_files = untracked_secret_files(&files, repo)?;
        if let Some(repo) = repo {
            borrow_history(repo, &top, &untracked_secret_files)
                .context("cannot give the snapshot its git history")?;
        }
        Ok(Self {
            scratch,
            origin,
            top,
            prefix,
            digest: digest.hex(),
            untracked_secret_files,
        })
    }

    /// Returns the project's folder in the snapshot.
    pub fn root(&self) -> PathBuf {
        self.top.join(&self.prefix)
    }
}

/// Copies the files on every core, and adds each to the digest in order.
fn copy_files(origin: &Path, top: &Path, files: &[PathBuf], digest: &mut Digest) -> Result<()> {
    let files = make_folders(origin, top, files).context("cannot make the snapshot's folders")?;
    let copies = files.par_iter().map(|file| {
        interrupt::check()?;
        copy_entry(&origin.join(file), &top.join(file))
            .with_context(|| format!("cannot copy {} into the snapshot", file.display()))
    });
    for (file, fields) in files.iter().zip(copies.collect::<Result<Vec<_>>>()?) {
        digest.add(file.as_os_str().as_bytes());
        for field in fields {
            digest.add(field);
        }
    }
    Ok(())
}

/// Returns those of `files` that are named like files of secrets, and that git does not track.
fn untracked_secret_files(files: &[PathBuf], repo: Option<&Repo>) -> Result<Vec<PathBuf>> {
    let mut names: Vec<&str> = files.iter().filter_map(|file| file.to_str()).collect();
    names.retain(|name| is_secret_file(name));
    if let Some(repo) = repo
        && !names.is_empty()
    {
        let tracked = git::tracked(&repo.top, &names)?;
        names.retain(|name| !tracked.contains(Path::new(name)));
    }
    Ok(names.into_iter().map(PathBuf::from).collect())
}

/// Returns those of `files` that can be copied, and makes their folders below `top`.
fn make_folders<'a>(
    origin: &Path,
    top: &Path,
    files: &'a [PathBuf],
) -> io::Result<Vec<&'a PathBuf>> {
    let mut folders = HashSet::new();
    let mut links = HashSet::new();
    let mut present = Vec::new();
    for file in files {
        // Git also lists files that are deleted or outside a sparse checkout.
        let Ok(metadata) = origin.join(file).symlink_metadata() else {
            continue;
        };
        // If a tracked folder has become a link, what lies behind it is not ours to copy or overwrite.
        if file.ancestors().any(|folder| links.contains(folder)) {
            continue;
        }
        if metadata.is_symlink() {
            links.insert(file.as_path());
        }
        if let Some(folder) = file.parent()
            && folders.insert(folder)
        {
            fs::create_dir_all(top.join(folder))?;
        }
        present.push(file);
    }
    Ok(present)
}

/// Copies a file, link or empty folder. Returns its fields for the digest: a link's target, or a
/// file's executable bit and hash.
fn copy_entry(from: &Path, to: &Path) -> io::Result<Vec<Vec<u8>>> {
    let Ok(metadata) = from.symlink_metadata() else {
        return Ok(Vec::new());
    };
    if metadata.is_symlink() {
        let target = fs::read_link(from)?;
        std::os::unix::fs::symlink(&target, to)?;
        return Ok(vec![target.as_os_str().as_bytes().to_vec()]);
    } else if metadata.is_file() {
        copy::file(from, to)?;
        let is_executable = metadata.permissions().mode() & 0o100 != 0;
        return Ok(vec![
            vec![u8::from(is_executable)],
            hash::of_reader(File::open(to)?)?,
        ]);
    } else if metadata.is_dir() {
        fs::create_dir_all(to)?;
    }
    Ok(Vec::new())
}

/// Makes `top` a clean repository on a detached HEAD, with the user's history and refs.
/// Uncommitted work becomes one commit, so that a mutant is all that `git diff` shows. The files in
/// `left_out` are kept out of that commit, where a reviewer that reads the history would find them.
fn borrow_history(repo: &Repo, top: &Path, left_out: &[PathBuf]) -> Result<()> {
    init_with_borrowed_objects(repo, top)?;
    exclude_files(top, left_out)?;
    if let Some(head) = &repo.head {
        git::run(top, &["update-ref", "--no-deref", "HEAD", head])?;
        git::run(top, &["read-tree", "HEAD"])?;
        git::run(top, &["update-index", "-q", "--refresh"])?;
        if git::run(top, &["status", "--porcelain", "--untracked-files=normal"])?.is_empty() {
            return Ok(());
        }
    }
    commit_everything(top, repo.head.as_deref())
}

/// Makes a repository at `top` that reads the objects of `repo`, and has copies of its refs and exclusions.
fn init_with_borrowed_objects(repo: &Repo, top: &Path) -> Result<()> {
    let format = git::text(&repo.top, &["rev-parse", "--show-object-format"])?;
    git::run(
        top,
        &[
            "-c",
            "init.defaultRefFormat=files",
            "init",
            "--quiet",
            "--template=",
            &format!("--object-format={format}"),
        ],
    )?;
    let git_folder = top.join(".git");
    fs::write(
        git_folder.join("objects/info/alternates"),
        repo.git_path("objects")?.as_os_str().as_bytes(),
    )?;
    fs::create_dir_all(git_folder.join("info"))?;
    for name in ["shallow", "info/exclude"] {
        if let Ok(content) = fs::read(repo.git_path(name)?) {
            fs::write(git_folder.join(name), content)?;
        }
    }
    let refs = git::run(
        &repo.top,
        &[
            "for-each-ref",
            "--format=%(objectname) %(refname)",
            "refs/heads",
            "refs/tags",
            "refs/remotes",
        ],
    )?;
    Ok(fs::write(git_folder.join("packed-refs"), refs)?)
}

/// Makes the repository at `top` ignore exactly these files.
fn exclude_files(top: &Path, files: &[PathBuf]) -> Result<()> {
    let mut exclude = File::options()
        .create(true)
        .append(true)
        .open(top.join(".git/info/exclude"))?;
    for file in files {
        let name = file.to_string_lossy();
        let escaped = pattern!(r"[\\*?\[ ]").replace_all(&name, r"\$0");
        write!(exclude, "\n/{escaped}\n")?;
    }
    Ok(())
}

/// Commits all files of the repository at `top`, and moves its detached HEAD to that commit.
fn commit_everything(top: &Path, parent: Option<&str>) -> Result<()> {
    // Asked to write an object that it can borrow, git would give the user's file a new time. So the borrowed
    // objects are hidden meanwhile.
    let alternates = top.join(".git/objects/info/alternates");
    let hidden = top.join(".git/alternates");
    fs::rename(&alternates, &hidden)?;
    git::run(top, &["add", "--all"])?;
    let tree = git::text(top, &["write-tree", "--missing-ok"])?;
    fs::rename(&hidden, &alternates)?;

    let mut arguments = vec![
        "-c",
        "user.name=firedrill",
        "-c",
        "user.email=firedrill@localhost",
    ];
    arguments.extend([
        "commit-tree",
        "--no-gpg-sign",
        "-m",
        "Uncommitted changes",
        &tree,
    ]);
    if let Some(parent) = parent {
        arguments.extend(["-p", parent]);
    }
    let commit = git::text(top, &arguments)?;
    git::run(top, &["update-ref", "--no-deref", "HEAD", &commit])?;
    Ok(())
}

/// Lists a repository's files that are not ignored, with those of its submodules and nested
/// repositories.
fn files_with_submodules(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in git::files(folder, &[])? {
        let full = folder.join(&path);
        if full
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_dir())
            && full.join(".git").exists()
        {
            files.extend(
                files_with_submodules(&full)?
                    .iter()
                    .map(|inner| path.join(inner)),
            );
        } else {
            files.push(path);
        }
    }
    Ok(files)
}
