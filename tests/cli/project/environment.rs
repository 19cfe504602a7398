//! Sets up the environment of the commands that a test runs, so that the result depends neither on
//! the developer's settings nor on other tests.

use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::{BINARY, Project};

/// Commands inherit no variable whose name starts with one of these.
const REMOVED_VARIABLE_PREFIXES: [&str; 10] = [
    "GIT_",
    "GITHUB_",
    "CLICOLOR",
    "NO_COLOR",
    "COLUMNS",
    "PYTHON",
    "CARGO_TARGET",
    // Cargo's long library path makes every program a quarter slower to start.
    "LD_LIBRARY_PATH",
    "FIREDRILL_SANDBOX",
    "FIREDRILL_ALLOW",
];

/// Replaces the developer's git config. Git needs an author to commit, and by default refuses a
/// submodule that is a local folder.
const GIT_CONFIG: &str =
    "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n";

/// Matches text that uses the state folder: `$STATE/runs` but not `STATE.md`, and the path of
/// `generator.sh`, a fixture that writes there from outside the project.
static USES_STATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bSTATE\b[^.]|/generator\.sh").unwrap());

// The search for `USES_STATE` comes before every command, so it is kept small.
const MAX_SEARCH_DEPTH: usize = 4;
const MAX_SEARCHED_FILES: usize = 200;
const MAX_SEARCHED_FILE_BYTES: u64 = 64 << 10;

/// Whether firedrill finds a sandbox on this machine.
static HAS_SANDBOX: LazyLock<bool> = LazyLock::new(|| {
    let settings =
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": ":"}]}]}}"#;
    let project = Project::empty().file(".claude/settings.json", settings);
    let output = project
        .isolated_command(BINARY)
        .args(["check", "call", "--command", "ls"])
        .output()
        .unwrap();
    !String::from_utf8_lossy(&output.stderr).contains("there is no sandbox")
});

/// Fails unless `program` is on `PATH`. A test calls this if it expects a command to fail or to
/// have no effect, because a missing program would look just the same.
#[track_caller]
pub fn assert_installed(program: &str) {
    let path = env::var_os("PATH").unwrap();
    let is_installed = env::split_paths(&path).any(|folder| folder.join(program).is_file());
    assert!(is_installed, "this test needs `{program}` on PATH");
}

impl Project {
    /// Returns a command for `program` with the sandbox settings and the test's own variables.
    /// `arguments` are not added to it: they only decide which grants it gets.
    pub(super) fn test_command(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.isolated_command(program);
        if *HAS_SANDBOX {
            let grants = self.grants(arguments);
            if !grants.is_empty() {
                command.env("FIREDRILL_ALLOW", grants.join("\n"));
            }
        } else {
            // The fixtures are our own scripts, so they are safe to run without one. The tests of
            // the sandbox itself remove this variable again.
            command.env("FIREDRILL_SANDBOX", "off");
        }
        command.envs(self.variables.clone());
        command
    }

    /// Returns a command for `program` that starts in the checkout, uses the project's own folders,
    /// and inherits none of the settings that would change what firedrill or git does.
    fn isolated_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars() {
            let is_removed = REMOVED_VARIABLE_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix));
            if is_removed {
                command.env_remove(name);
            }
        }

        let git_config = self.temp_dir.path().join("gitconfig");
        fs::write(&git_config, GIT_CONFIG).unwrap();

        command
            .current_dir(&self.root)
            .env("GIT_CONFIG_GLOBAL", git_config)
            .env("FIREDRILL", BINARY)
            .env("RUST_BACKTRACE", "0")
            .env("STATE", self.beside("state"))
            .env("TMPDIR", self.beside("tmp"))
            .env("FIREDRILL_CACHE_DIR", self.beside("cache"));
        command
    }

    /// Returns the grants that let sandboxed fixtures write to `$STATE` and `$MEMO`. A project that
    /// uses neither gets none, so that it runs as a user's would.
    fn grants(&self, arguments: &str) -> Vec<String> {
        // `MEMO` is set for `judge.sh`, which may lie outside the project and uses both folders.
        let memo = self.variables.iter().find(|(name, _)| name == "MEMO");

        let mut grants = Vec::new();
        if memo.is_some() || USES_STATE.is_match(arguments) || self.has_file_that_uses_state() {
            grants.push(format!("write={}", self.beside("state").display()));
        }
        if let Some((_, folder)) = memo {
            grants.push(format!("write={folder}"));
        }
        grants
    }

    fn has_file_that_uses_state(&self) -> bool {
        WalkDir::new(&self.root)
            .max_depth(MAX_SEARCH_DEPTH)
            .into_iter()
            .filter_entry(|entry| !holds_packages_or_git_objects(entry))
            .flatten()
            .filter(is_small_file)
            .take(MAX_SEARCHED_FILES)
            .filter_map(|file| fs::read_to_string(file.path()).ok())
            .any(|text| USES_STATE.is_match(&text))
    }
}

fn holds_packages_or_git_objects(entry: &DirEntry) -> bool {
    entry.file_name() == "node_modules" || entry.file_name() == "objects"
}

fn is_small_file(entry: &DirEntry) -> bool {
    entry
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() < MAX_SEARCHED_FILE_BYTES)
}
