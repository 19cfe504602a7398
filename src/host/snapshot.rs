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
    /// `root` is the project's folder, and `repo` the repository around it.
    pub(super) fn take(root: &Path, repo: Option<&Repo>) -> Result<Self> {
        let origin = repo.map_or(root, |repo| &repo.top).to_owned();
        let scratch = Arc::new(Scratch::new(Some(&origin))?);
        let top = scratch.path().join("snapshot");
        let prefix = root.strip_prefix(&origin)?.to_owned();
        fs::create_dir(&top)?;
        let mut files = if repo.is_some() {
            files_with_submodules(&origin)?
        } else {
            files::walk(&origin).0
        };
        // Otherwise `>0.json` and `>1.json` would make two shards differ in their files.
        files.retain(|file| !files::is_stdout(&origin.join(file)));
        files.sort();
        let mut digest = Digest::default();
        digest.add(prefix.as_os_str().as_bytes());
        let laid_out =
            lay_out(&origin, &top, &files).context("cannot make the snapshot's folders")?;
        let fields = laid_out.par_iter().map(|file| {
            interrupt::check()?;
            freeze(&origin.join(file), &top.join(file))
                .with_context(|| format!("cannot copy {} into the snapshot", file.display()))
        });
        for (file, fields) in laid_out.iter().zip(fields.collect::<Result<Vec<_>>>()?) {
            fields
                .iter()
                .fold(digest.add(file.as_os_str().as_bytes()), Digest::add);
        }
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

    pub fn root(&self) -> PathBuf {
        self.top.join(&self.prefix)
    }
}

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

/// Makes the folders for those of the files that are to be copied, and gives those.
fn lay_out<'a>(origin: &Path, top: &Path, files: &'a [PathBuf]) -> io::Result<Vec<&'a PathBuf>> {
    let (mut folders, mut links, mut present) = (HashSet::new(), HashSet::new(), Vec::new());
    for file in files {
        // Git also lists files that are deleted or outside a sparse checkout.
        let Ok(metadata) = origin.join(file).symlink_metadata() else {
            continue;
        };
        // If a tracked folder has become a link, what lies behind it is not ours to copy or overwrite.
        if file.ancestors().any(|folder| links.contains(folder)) {
            continue;
        }
        links.extend(metadata.is_symlink().then_some(file.as_path()));
        if let Some(folder) = file.parent().filter(|folder| folders.insert(*folder)) {
            fs::create_dir_all(top.join(folder))?;
        }
        present.push(file);
    }
    Ok(present)
}

/// Gives what the digest holds of the copy.
fn freeze(from: &Path, to: &Path) -> io::Result<Vec<Vec<u8>>> {
    let Ok(metadata) = from.symlink_metadata() else {
        return Ok(Vec::new());
    };
    if metadata.is_symlink() {
        let target = fs::read_link(from)?;
        std::os::unix::fs::symlink(&target, to)?;
        return Ok(vec![target.as_os_str().as_bytes().to_vec()]);
    } else if metadata.is_file() {
        copy::file(from, to)?;
        return Ok(vec![
            vec![u8::from(metadata.permissions().mode() & 0o100 != 0)],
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
    let mut exclude = File::options()
        .create(true)
        .append(true)
        .open(git_folder.join("info/exclude"))?;
    for file in left_out {
        write!(
            exclude,
            "\n/{}\n",
            pattern!(r"[\\*?\[ ]").replace_all(&file.to_string_lossy(), r"\$0")
        )?;
    }
    let refs = [
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/heads",
        "refs/tags",
        "refs/remotes",
    ];
    fs::write(git_folder.join("packed-refs"), git::run(&repo.top, &refs)?)?;
    if let Some(head) = &repo.head {
        git::run(top, &["update-ref", "--no-deref", "HEAD", head])?;
        git::run(top, &["read-tree", "HEAD"])?;
        git::run(top, &["update-index", "-q", "--refresh"])?;
        if git::run(top, &["status", "--porcelain", "--untracked-files=normal"])?.is_empty() {
            return Ok(());
        }
    }
    // Asked to write an object that it can borrow, git would give the user's file a new time.
    let (alternates, aside) = (
        git_folder.join("objects/info/alternates"),
        git_folder.join("alternates"),
    );
    fs::rename(&alternates, &aside)?;
    git::run(top, &["add", "--all"])?;
    let tree = git::text(top, &["write-tree", "--missing-ok"])?;
    fs::rename(&aside, &alternates)?;
    let mut commit = vec![
        "-c",
        "user.name=firedrill",
        "-c",
        "user.email=firedrill@localhost",
        "commit-tree",
    ];
    commit.extend(["--no-gpg-sign", "-m", "Uncommitted changes", &tree]);
    commit.extend(repo.head.iter().flat_map(|head| ["-p", head]));
    git::run(
        top,
        &[
            "update-ref",
            "--no-deref",
            "HEAD",
            &git::text(top, &commit)?,
        ],
    )?;
    Ok(())
}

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
