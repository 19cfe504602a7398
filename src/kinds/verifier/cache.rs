//! The cache of verdicts. Its key covers all that a verdict depends on, as far as that can be seen from here.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use walkdir::WalkDir;

use super::Verifier;
use crate::host::cache::Cache;
use crate::host::process::Command;
use crate::host::snapshot::Snapshot;
use crate::testing::command::TestCommand;
use crate::testing::verdict::Verdict;
use crate::text::hash::Digest;

/// Variables that differ between two runs of the same job, and that no test should depend on.
const VOLATILE: [&str; 22] = [
    "_",
    "OLDPWD",
    "PWD",
    "SHLVL",
    "TMPDIR",
    "TERM",
    "COLOR",
    "NO_COLOR",
    "COLUMNS",
    "LINES",
    "SSH_",
    "TMUX",
    "WINDOW",
    "XDG_",
    "HOSTNAME",
    "GITHUB_",
    "RUNNER_",
    "ACTIONS_",
    "CI_",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "FIREDRILL_",
];

impl Verifier {
    pub fn cache(&self, snapshot: &Snapshot) -> Option<Cache<Verdict>> {
        self.use_cache.then(|| Cache::open(&key(&self.tests, &snapshot.digest), &snapshot.origin)).flatten()
    }
}

fn key(tests: &TestCommand, snapshot_digest: &str) -> String {
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION")).add(snapshot_digest);
    digest.add(format!("{:?} {:?} {:?} {:?}", tests.command, tests.build, tests.settings, tests.max_memory));
    add_variables(&mut digest);
    // The snapshot holds neither a script outside the repository nor what is copied.
    add_outside_scripts(&mut digest, tests);
    add_copies(&mut digest, tests);
    digest.hex()
}

fn add_variables(digest: &mut Digest) {
    let mut variables: Vec<_> = std::env::vars_os().collect();
    variables.retain(|(name, _)| !VOLATILE.iter().any(|start| name.as_bytes().starts_with(start.as_bytes())));
    variables.sort();
    for (name, value) in variables {
        digest.add(name.as_bytes()).add(value.as_bytes());
    }
}

fn add_outside_scripts(digest: &mut Digest, tests: &TestCommand) {
    let words = tests.commands().chain(&tests.settings.setup).flat_map(Command::words);
    let scripts = words.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file());
    for script in scripts.filter(|path| path.extension().is_none_or(|ending| ending != "log")) {
        let _ = File::open(script).and_then(|file| digest.add_reader(file));
    }
}

fn add_copies(digest: &mut Digest, tests: &TestCommand) {
    let copies = tests.settings.copy.iter().filter_map(|path| tests.checkout.root.join(path).canonicalize().ok());
    let entries = copies.flat_map(|path| WalkDir::new(path).into_iter().flatten());
    let mut paths: Vec<_> = entries.map(|entry| entry.path().to_owned()).collect();
    paths.sort();
    for path in paths {
        if let Some(file) = path.symlink_metadata().ok().filter(|file| !file.is_dir()) {
            digest.add(path.as_os_str().as_bytes());
            digest.add(format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()));
        }
    }
}
