//! Reading the user's repository. Nothing here writes to it, not even to refresh the index.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{interrupt, log, scratch};
use crate::text::diff::{Operation, patches};

/// Variables that point git at another repository. Git sets them for its hooks.
pub const REDIRECTING_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.safecrlf=false",
    "core.quotePath=true",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// For each file, the lines (from 1) that a change added or altered.
pub type ChangedLines = BTreeMap<String, Vec<Range<usize>>>;

#[derive(Debug)]
pub struct Repo {
    pub top: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
}

/// Our own git runs outside the sandbox, so in a copy it must start no filter or hook that the copy's config names.
/// That config comes from the user's repository, and any command in the copy can add to it.
fn settings_that_disarm_a_copy(folder: &Path) -> Vec<String> {
    let mut settings = Vec::new();
    if !scratch::is_scratch(folder) {
        return settings;
    }
    let file = folder
        .ancestors()
        .map(|top| top.join(".git/config"))
        .find(|file| file.is_file());
    let Some(Ok(config)) = file.map(|file| git2::Config::open(&file)) else {
        return settings;
    };
    let Ok(mut entries) = config.entries(None) else {
        return settings;
    };
    while let Some(Ok(entry)) = entries.next() {
        let name = String::from_utf8_lossy(entry.name_bytes());
        if name.starts_with("filter.") || (name.starts_with("hook.") && name.ends_with(".event")) {
            settings.push(format!("{name}="));
        }
    }
    settings
}

fn attempt(folder: &Path, arguments: &[&str], input: &[u8]) -> Result<std::process::Output> {
    let disarming = settings_that_disarm_a_copy(folder);
    let settings = SETTINGS
        .into_iter()
        .chain(disarming.iter().map(String::as_str))
        .flat_map(|setting| ["-c", setting]);
    let command = duct::cmd("git", settings.chain(arguments.iter().copied()))
        .dir(folder)
        .env("GIT_OPTIONAL_LOCKS", "0");
    let command = REDIRECTING_VARIABLES
        .iter()
        .fold(command, |command, name| command.env_remove(name));
    let command = command
        .env("LC_ALL", "C")
        .stdin_bytes(input)
        .stdout_capture()
        .stderr_capture()
        .unchecked();
    let output = log::run_own(&command, folder, || {
        format!("git {}", shell_words::join(arguments))
    });
    interrupt::check()?;
    output.map_err(|error| match error.kind() {
        ErrorKind::NotFound if folder.is_dir() => {
            anyhow!("git is not on PATH, and firedrill needs it to read this repository")
        }
        _ => anyhow!("cannot run git in {}: {error}", folder.display()),
    })
}

/// Runs git in `folder` and returns its output.
pub fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let output = attempt(folder, arguments, b"")?;
    if !output.status.success() {
        bail!(
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(output.stdout)
}

pub fn text(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&run(folder, arguments)?)
        .trim_end_matches('\n')
        .to_owned())
}

fn paths(nul_separated: &[u8]) -> Vec<PathBuf> {
    let names = nul_separated
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty());
    names
        .map(|name| PathBuf::from(OsStr::from_bytes(name)))
        .collect()
}

/// The files that the latest commits deleted, each with its new path if it was moved unchanged.
pub fn removals(top: &Path) -> Vec<(String, Option<String>)> {
    let flags = [
        "--max-count=1000",
        "--find-renames=100%",
        "--name-status",
        "--no-show-signature",
        "-z",
        "--format=",
    ];
    let log = text(top, &[&["log", "--diff-filter=DR"], &flags[..]].concat()).unwrap_or_default();
    let mut fields = log.split('\0');
    std::iter::from_fn(|| {
        let (status, old) = (fields.next()?, fields.next()?);
        Some((
            old.to_owned(),
            status
                .contains('R')
                .then(|| fields.next())
                .flatten()
                .map(str::to_owned),
        ))
    })
    .collect()
}

/// Tracked files, and untracked ones that are not ignored, below `folder` and relative to it.
/// A submodule or nested repository is a single entry.
pub fn files(folder: &Path, pathspecs: &[String]) -> Result<Vec<PathBuf>> {
    let mut arguments = vec![
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
    ];
    arguments.extend(pathspecs.iter().map(String::as_str));
    let mut files = paths(&run(folder, &arguments)?);
    // A file with a merge conflict is listed once per side.
    files.dedup();
    Ok(files)
}

/// Ignored files below `folder`. A wholly ignored folder is a single entry.
pub fn ignored(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = paths(&run(
        folder,
        &[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ],
    )?);
    let mut outermost: Vec<PathBuf> = Vec::new();
    for path in listed {
        if !outermost
            .last()
            .is_some_and(|folder| path.starts_with(folder))
        {
            outermost.push(path.components().collect());
        }
    }
    Ok(outermost)
}

/// Those of `candidates` that the repository at `top` ignores.
pub fn ignored_among(top: &Path, candidates: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let input: Vec<u8> = candidates
        .iter()
        .flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat())
        .collect();
    Ok(paths(
        &attempt(top, &["check-ignore", "-z", "--stdin"], &input)?.stdout,
    ))
}

/// Files below `folder` that `.gitattributes` marks with `attribute`.
pub fn with_attribute(folder: &Path, attribute: &str) -> Result<Vec<PathBuf>> {
    files(
        folder,
        &[
            format!(":(attr:{attribute})"),
            format!(":(attr:{attribute}=true)"),
        ],
    )
}

fn name_in(address: &str) -> Option<String> {
    let path = crate::text::pattern!(r"^(?:\w[\w+]*://(?:.*@)?[^/]+/|[^/:]+:)([^/?#][^?#]*)")
        .captures(address.trim())?;
    Some(
        path[1]
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .to_owned(),
    )
}

/// Files below `folder` that are in the index: those of `wanted`, or all if these are many.
pub fn tracked(folder: &Path, wanted: &[&str]) -> Result<HashSet<PathBuf>> {
    let listing = [
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--cached",
        "--recurse-submodules",
        "--",
    ];
    Ok(paths(&run(
        folder,
        &[&listing[..], if wanted.len() > 20 { &[] } else { wanted }].concat(),
    )?)
    .into_iter()
    .collect())
}

impl Repo {
    /// The repository whose working tree holds `folder`, if any.
    pub fn discover(folder: &Path) -> Result<Option<Self>> {
        if !folder
            .ancestors()
            .any(|ancestor| ancestor.join(".git").exists())
        {
            return Ok(None);
        }
        // libgit2 saves two processes, but cannot open every repository that git can.
        if let Ok(repo) = git2::Repository::discover(folder)
            && let Some(Ok(top)) = repo.workdir().map(Path::canonicalize)
            && let Ok(Some(head)) = repo.head().map(|head| head.target())
        {
            return Ok(Some(Self {
                top,
                head: Some(head.to_string()),
            }));
        }
        let output = attempt(folder, &["rev-parse", "--show-toplevel"], b"")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if complaint.contains("not a git repository") {
            return Ok(None);
        } else if !output.status.success() {
            bail!(
                "git cannot read the repository at {}: {}",
                folder.display(),
                complaint.trim()
            );
        }
        let top = output.stdout.strip_suffix(b"\n").unwrap_or(&output.stdout);
        let top = Path::new(OsStr::from_bytes(top)).canonicalize()?;
        Ok(Some(Self {
            head: text(&top, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok(),
            top,
        }))
    }

    /// Where `name`, such as `objects`, is kept for this working tree.
    pub fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self
            .top
            .join(text(&self.top, &["rev-parse", "--git-path", name])?))
    }

    /// `OWNER/NAME` from the address of `origin`, without its host or any password. `None` without such an address.
    pub fn name(&self) -> Option<String> {
        name_in(&text(&self.top, &["config", "remote.origin.url"]).ok()?)
    }

    /// The server in the address of `origin`.
    pub fn host(&self) -> Option<String> {
        let address = text(&self.top, &["config", "remote.origin.url"])
            .ok()
            .filter(|address| name_in(address).is_some())?;
        Some(
            crate::text::pattern!(r"^(?:\w[\w+]*://)?(?:.*@)?([^/:]+)").captures(address.trim())?
                [1]
            .to_lowercase(),
        )
    }

    /// `None` in a shallow clone, whose first commit moves.
    pub fn root_commit(&self) -> Option<String> {
        let is_whole = !self.git_path("shallow").ok()?.exists();
        is_whole.then(|| {
            text(
                &self.top,
                &[
                    "rev-list",
                    "--max-parents=0",
                    "--first-parent",
                    "HEAD",
                    "--",
                ],
            )
            .ok()
        })?
    }

    /// How many commits HEAD has after this one. `None` if it is not among HEAD's.
    pub fn commits_since(&self, commit: &str) -> Option<usize> {
        let commit = self.commit(commit).ok()?;
        run(&self.top, &["merge-base", "--is-ancestor", &commit, "HEAD"]).ok()?;
        text(
            &self.top,
            &["rev-list", "--count", &format!("{commit}..HEAD"), "--"],
        )
        .ok()?
        .parse()
        .ok()
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        text(&self.top, &["branch", "--show-current"])
            .ok()
            .filter(|name| !name.is_empty())
    }

    /// The branch that work is merged into: the remote's, or else the usual one that exists.
    pub fn default_branch(&self) -> String {
        let remote = text(
            &self.top,
            &["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"],
        )
        .unwrap_or_default();
        let exists = |name: &&str| {
            [name, &&*format!("origin/{name}")]
                .iter()
                .any(|name| self.commit(name).is_ok())
        };
        let usual = || {
            ["main", "master", "trunk", "develop"]
                .into_iter()
                .find(exists)
                .unwrap_or("main")
        };
        remote
            .strip_prefix("refs/remotes/origin/")
            .unwrap_or_else(usual)
            .to_owned()
    }

    /// The names of the local branches and the remote's.
    pub fn branches(&self) -> Vec<String> {
        let refs = text(
            &self.top,
            &[
                "for-each-ref",
                "--format=%(refname:lstrip=2)",
                "refs/heads",
                "refs/remotes/origin",
            ],
        );
        refs.unwrap_or_default()
            .lines()
            .map(|name| name.trim_start_matches("origin/").to_owned())
            .collect()
    }

    pub fn commit(&self, reference: &str) -> Result<String> {
        let commit = format!("{reference}^{{commit}}");
        let output = attempt(
            &self.top,
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &commit,
            ],
            b"",
        )?;
        ensure!(
            output.status.success(),
            "`{reference}` is not a commit in this repository; in CI, fetch it first"
        );
        Ok(String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned())
    }

    pub fn merge_base(&self, reference: &str) -> Result<String> {
        let commit = self.commit(reference)?;
        text(&self.top, &["merge-base", &commit, "HEAD"]).ok().with_context(|| {
            format!("`{reference}` and HEAD have no merge base; if this clone is shallow, fetch more history (git fetch --unshallow)")
        })
    }

    /// Every path that differs from `base` in HEAD, the index or the working tree, relative to
    /// the top. A rename gives both of its names.
    pub fn changed_paths(&self, base: &str) -> Result<BTreeSet<PathBuf>> {
        let listing = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=none",
            base,
            "HEAD",
        ];
        let committed = if self.head.as_deref() == Some(base) {
            Vec::new()
        } else {
            run(&self.top, &listing)?
        };
        let status = run(
            &self.top,
            &[
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "--untracked-files=all",
            ],
        )?;
        let uncommitted = status
            .split(|byte| *byte == 0)
            .filter_map(|entry| entry.get(3..))
            .flat_map(paths);
        Ok(paths(&committed).into_iter().chain(uncommitted).collect())
    }
}

/// The lines below `folder` that differ from `base`. All of an untracked file's lines do.
pub fn changed_lines(folder: &Path, base: &str) -> Result<ChangedLines> {
    let diff = run(
        folder,
        &[
            "diff-index",
            "--patch",
            "--unified=0",
            "--find-renames",
            "--relative",
            "--text",
            base,
        ],
    )?;
    let mut changed = parse_diff(&String::from_utf8_lossy(&diff));
    for path in paths(&run(
        folder,
        &["ls-files", "-z", "--others", "--exclude-standard"],
    )?) {
        changed
            .entry(path.to_string_lossy().into_owned())
            .or_default()
            .push(1..usize::MAX);
    }
    Ok(changed)
}

fn parse_diff(diff: &str) -> ChangedLines {
    let edited = patches(diff)
        .into_iter()
        .filter(|patch| !patch.hunks.is_empty() && patch.operation != Operation::Removed);
    edited.map(|patch| (patch.name, patch.hunks)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_named_without_its_host_or_password() {
        for address in [
            "https://a:p/w@h/shop/till.git",
            "git@h:shop/till",
            "ssh://git@h:22/shop/till.git/",
            "https://h/shop/till?token=a",
        ] {
            assert_eq!(name_in(address).as_deref(), Some("shop/till"), "{address}");
        }
        assert_eq!(
            ["/home/a/till", "file:///a/till", "../till"].map(name_in),
            [None, None, None]
        );
    }

    #[test]
    fn odd_names_and_lines_that_look_like_headers_are_read_right() {
        let diff = "diff --git a b\n--- a b.js\t\n+++ a b.js\t\n@@ -1 +1,2 @@\n-x\n+++ other.js\n+y\n@@ -9,0 +11 @@ f\n+z\n\
                    diff --git c\n--- /dev/null\n+++ \"caf\\303\\251\\t\\\".js\"\n@@ -0,0 +1,3 @@\n";
        let changed = parse_diff(diff);
        assert_eq!(changed["a b.js"], [1..3, 11..12]);
        assert_eq!(changed["café\t\".js"].first(), Some(&(1..4)));
        assert_eq!(changed.len(), 2);
    }
}
