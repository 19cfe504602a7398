//! Computes the cache's key: a digest of all that the verdict on a mutant (a small planted bug)
//! depends on outside the project's files, as far as we can see it.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use crate::config::text::read_leniently;
use crate::host::files::find_program;
use crate::mutate::Language;
use crate::project::{TASK_FILES, mentions};
use crate::testing::command::TestCommand;
use crate::text::hash::Digest;
use crate::text::pattern;

/// How many levels of scripts that call scripts are followed.
const MAX_SCRIPT_DEPTH: usize = 4;
/// A larger program is taken to be a binary, and is not searched for the programs that it calls.
const MAX_SCRIPT_BYTES: u64 = 256 << 10;
/// The permission bits that let someone execute a file.
const EXECUTE_BITS: u32 = 0o111;

/// Returns the key for the verdicts of these tests.
///
/// It covers firedrill's version, the commands and their settings, the environment, the programs
/// outside the repository, and the files that the `copy` setting brings into each worktree.
pub fn key(tests: &TestCommand) -> String {
    let checkout = &tests.checkout;
    let root_from_top = checkout
        .root
        .strip_prefix(checkout.top())
        .unwrap_or(Path::new(""));

    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION"));
    digest.add(root_from_top.as_os_str().as_bytes());
    digest.add(format!(
        "{:?} {:?} {:?} {:?} {:?}",
        tests.command, tests.build, tests.settings, tests.junit, tests.max_memory
    ));
    for (name, value) in stable_variables() {
        digest.add(name.as_bytes()).add(value.as_bytes());
    }
    for program in outside_programs(tests) {
        add_size_and_time(&mut digest, &program);
    }
    for path in copied_paths(tests) {
        add_size_and_time(&mut digest, &path);
    }
    digest.hex()
}

/// Returns our environment variables in order, without the volatile ones.
fn stable_variables() -> BTreeSet<(OsString, OsString)> {
    env::vars_os()
        .filter(|(name, _)| !is_volatile(&name.to_string_lossy()))
        .collect()
}

/// Whether a variable only tells one terminal or one CI job from the next, and so cannot change a
/// verdict.
fn is_volatile(name: &str) -> bool {
    pattern!(
        // The shell and the terminal.
        "^(_|OLDPWD|PWD|SHLVL|TMPDIR|TERM|TERM_.*|COLORTERM|COLUMNS|LINES|SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY)|TMUX(_PANE)?|WINDOWID",
        // The login session, and firedrill's own.
        "|XDG_(SESSION_.*|CACHE_HOME|RUNTIME_DIR)|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|FIREDRILL_(LOG|CACHE_DIR)",
        // GitHub Actions.
        "|GITHUB_(RUN_.*|SHA|WORKFLOW_(SHA|REF)|REF|REF_NAME|HEAD_REF|(TRIGGERING_)?ACTOR(_ID)?|TOKEN|ACTION|ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)",
        "|RUNNER_(NAME|TRACKING_ID|TEMP|PERFLOG)|ACTIONS_(RUNTIME|CACHE|RESULTS|ID_TOKEN|ORCHESTRATION)_.*",
        // GitLab CI.
        "|CI_(COMMIT|JOB|PIPELINE|RUNNER|CONCURRENT|MERGE_REQUEST|REGISTRY|DEPENDENCY_PROXY|REPOSITORY)_.*|GITLAB_USER_.*)$",
    )
    .is_match(name)
}

/// Returns the programs outside the repository that the tests may run.
///
/// Any word counts that names a program, whether it stands in a command, in a task file, or in a
/// script that those name. One program too many only costs a cache miss, while one too few could
/// leave a stale verdict.
fn outside_programs(tests: &TestCommand) -> BTreeSet<PathBuf> {
    let root = &tests.checkout.root;
    let search_path = env::var_os("PATH").unwrap_or_default();
    let mut texts = tests.command_lines();
    texts.extend(TASK_FILES.map(|name| read_leniently(&root.join(name))));

    let mut programs = BTreeSet::new();
    for _ in 0..MAX_SCRIPT_DEPTH {
        let words: BTreeSet<String> = texts
            .iter()
            .flat_map(|text| mentions::expanded_words(text, |name| env::var(name).ok()))
            .collect();
        texts.clear();
        for program in words
            .iter()
            .filter_map(|word| program_named(word, root, &search_path))
        {
            if !programs.contains(&program) && is_worth_searching(&program) {
                texts.push(read_leniently(&program));
            }
            programs.insert(program);
        }
    }

    // The snapshot's digest covers the files inside the repository.
    programs.retain(|program| !program.starts_with(tests.checkout.top()));
    programs
}

/// Returns the real path of the program that a word names, either as a path from `root` or through
/// the `PATH`.
fn program_named(word: &str, root: &Path, search_path: &OsStr) -> Option<PathBuf> {
    let mut file = root.join(word);
    if !file.is_file() {
        file = find_program(word, search_path)?;
    }
    file.canonicalize().ok().filter(|file| is_program(file))
}

/// Whether a file is executable or is source code. Any other may be a log, which every run changes.
fn is_program(file: &Path) -> bool {
    let is_code = file.to_str().and_then(Language::by_extension).is_some();
    file.metadata().is_ok_and(|metadata| {
        metadata.is_file() && (is_code || metadata.mode() & EXECUTE_BITS != 0)
    })
}

/// Whether a program's text should be searched for further programs.
fn is_worth_searching(program: &Path) -> bool {
    // A program of the system may be a script too, but what it calls changes only along with it.
    !program.starts_with("/usr")
        && program
            .metadata()
            .is_ok_and(|metadata| metadata.len() < MAX_SCRIPT_BYTES)
}

/// Returns everything at or below the paths of the `copy` setting, in order.
fn copied_paths(tests: &TestCommand) -> impl Iterator<Item = PathBuf> {
    tests
        .settings
        .copy
        .iter()
        .filter_map(|path| tests.checkout.root.join(path).canonicalize().ok())
        .flat_map(|path| WalkDir::new(path).into_iter().flatten())
        .map(DirEntry::into_path)
        .sorted()
}

/// Adds a file's path, size and time of last change to `digest`, which is much faster than reading
/// it. A folder adds nothing.
fn add_size_and_time(digest: &mut Digest, path: &Path) {
    if let Ok(metadata) = path.symlink_metadata()
        && !metadata.is_dir()
    {
        digest.add(path.as_os_str().as_bytes());
        digest.add(format!(
            "{} {}.{}",
            metadata.len(),
            metadata.mtime(),
            metadata.mtime_nsec()
        ));
    }
}
