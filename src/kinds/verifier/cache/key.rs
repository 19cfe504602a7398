//! What a verdict depends on outside the snapshot, as far as that can be seen from here.

use std::collections::BTreeSet;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::text::read_leniently;
use crate::host::files::find_program;
use crate::host::process::Command;
use crate::testing::command::TestCommand;
use crate::text::hash::Digest;
use crate::text::pattern;

/// How far scripts that call scripts are followed.
const DEPTH: usize = 4;
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

/// Whether a variable only tells one terminal or one CI job from the next.
fn is_volatile(name: &str) -> bool {
    pattern!(
        "^(_|OLDPWD|PWD|SHLVL|TMPDIR|TERM|TERM_.*|COLORTERM|COLUMNS|LINES|SSH_(AUTH_SOCK|CLIENT|CONNECTION|TTY)|TMUX(_PANE)?|WINDOWID",
        "|XDG_(SESSION_.*|CACHE_HOME|RUNTIME_DIR)|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID|FIREDRILL_(LOG|CACHE_DIR)",
        "|GITHUB_(RUN_.*|SHA|WORKFLOW_(SHA|REF)|REF|REF_NAME|HEAD_REF|(TRIGGERING_)?ACTOR(_ID)?|TOKEN|ACTION|ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)",
        "|RUNNER_(NAME|TRACKING_ID|TEMP|PERFLOG)|ACTIONS_(RUNTIME|CACHE|RESULTS|ID_TOKEN|ORCHESTRATION)_.*",
        "|CI_(COMMIT|JOB|PIPELINE|RUNNER|CONCURRENT|MERGE_REQUEST|REGISTRY|DEPENDENCY_PROXY|REPOSITORY)_.*|GITLAB_USER_.*)$",
    )
    .is_match(name)
}

pub fn key(tests: &TestCommand) -> String {
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION")).add(
        tests
            .checkout
            .root
            .strip_prefix(tests.checkout.top())
            .unwrap_or(Path::new(""))
            .as_os_str()
            .as_bytes(),
    );
    digest.add(format!(
        "{:?} {:?} {:?} {:?} {:?}",
        tests.command, tests.build, tests.settings, tests.junit, tests.max_memory
    ));
    for (name, value) in BTreeSet::from_iter(
        env::vars_os().filter(|(name, _)| !is_volatile(&name.to_string_lossy())),
    ) {
        digest.add(name.as_bytes()).add(value.as_bytes());
    }
    for program in outside_programs(tests) {
        add_stamp(&mut digest, &program);
    }
    add_copies(&mut digest, tests);
    digest.hex()
}

/// The programs and scripts outside the repository that the commands name, or the scripts that those name.
fn outside_programs(tests: &TestCommand) -> BTreeSet<PathBuf> {
    let (root, path) = (
        &tests.checkout.root,
        env::var_os("PATH").unwrap_or_default(),
    );
    let mut texts: Vec<String> = tests
        .commands()
        .chain(&tests.settings.setup)
        .map(Command::to_string)
        .collect();
    texts.extend(
        ["package.json", "Makefile", "justfile"].map(|name| read_leniently(&root.join(name))),
    );
    let mut found = BTreeSet::new();
    for _ in 0..DEPTH {
        let words = BTreeSet::from_iter(
            std::mem::take(&mut texts)
                .iter()
                .flat_map(|text| words(text)),
        );
        let files = words.iter().filter_map(|word| {
            let own = Some(root.join(word)).filter(|file| file.is_file());
            own.or_else(|| find_program(word, &path))?
                .canonicalize()
                .ok()
        });
        for file in files.filter(|file| is_program(file)) {
            let is_small = file
                .metadata()
                .is_ok_and(|metadata| metadata.len() < MAX_SCRIPT_BYTES);
            // A program of the system may be a script too, but what it calls changes only along with it.
            if found.insert(file.clone()) && is_small && !file.starts_with("/usr") {
                texts.push(read_leniently(&file));
            }
        }
    }
    found.retain(|file| !file.starts_with(tests.checkout.top()));
    found
}

/// With the variables in them replaced.
fn words(text: &str) -> Vec<String> {
    let value = |found: &regex::Captures| env::var(&found[1]).unwrap_or_default();
    let expanded = |word: &str| {
        pattern!(r"\$\{?([A-Za-z0-9_]+)\}?")
            .replace_all(&word.replacen("~/", "$HOME/", 1), value)
            .into_owned()
    };
    pattern!(r#"[^\s"'`;|&()<>=,]+"#)
        .find_iter(text)
        .map(|word| expanded(word.as_str()))
        .collect()
}

/// As against a file that a run writes to.
fn is_program(file: &Path) -> bool {
    let is_script = file
        .to_str()
        .and_then(crate::mutate::Language::by_extension)
        .is_some();
    file.metadata()
        .is_ok_and(|metadata| metadata.is_file() && (is_script || metadata.mode() & 0o111 != 0))
}

fn add_stamp(digest: &mut Digest, path: &Path) {
    if let Some(file) = path.symlink_metadata().ok().filter(|file| !file.is_dir()) {
        digest.add(path.as_os_str().as_bytes());
        digest.add(format!(
            "{} {}.{}",
            file.len(),
            file.mtime(),
            file.mtime_nsec()
        ));
    }
}

fn add_copies(digest: &mut Digest, tests: &TestCommand) {
    let copies = tests
        .settings
        .copy
        .iter()
        .filter_map(|path| tests.checkout.root.join(path).canonicalize().ok());
    let entries = copies.flat_map(|path| WalkDir::new(path).into_iter().flatten());
    let mut paths: Vec<_> = entries.map(|entry| entry.path().to_owned()).collect();
    paths.sort();
    paths.iter().for_each(|path| add_stamp(digest, path));
}
