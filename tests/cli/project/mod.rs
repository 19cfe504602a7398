//! The harness of every test: a scratch project to run the binary in.
//!
//! A test builds a [`Project`], runs firedrill in it, and checks the [`Run`] or the [`Report`]:
//!
//! ```text
//! let report = Project::fixture("sound").drill("--mutants 3");
//! report.ends(Some(1.0), 0);
//! ```
//!
//! Each project has a temporary folder to itself, which is deleted when the project is dropped:
//!
//! | Folder | Variable | Holds |
//! |---|---|---|
//! | `my project` | | The checkout. The space in its name exposes missing quotes. |
//! | `state` | `STATE` | What a fixture's scripts record for the test to read |
//! | `tmp` | `TMPDIR` | firedrill's worktrees and scratch files |
//! | `cache` | `FIREDRILL_CACHE_DIR` | firedrill's cache |

mod environment;
mod report;
mod run;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use walkdir::WalkDir;

pub use environment::assert_installed;
pub use report::Report;
pub use run::Run;

/// The firedrill binary under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_firedrill");

/// The folder in which `scripts/install-tools` puts the outside programs that ignored tests need.
pub const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools");

/// The folder of sample projects.
pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

/// A `gate.yaml` with a working denylist, file limit and auto-merge allowlist.
pub const SOUND_POLICY: &str = r#"version: 1
denylist:
  - "**/.env"
  - "**/.env.*"
  - "**/secrets/**"
  - "{gate,firedrill}.yaml"
maxFiles: 3
autoMergeAllowlist:
  - "docs/**"
"#;

/// Shell lines that go to the folder around the project and define the function `show`. It opens
/// the `r.html` there in a headless Chromium, and passes its own arguments on as flags.
pub const CHROMIUM: &str = r#"cd ..; [ "$(id -u)" -ne 0 ] || as_root=--no-sandbox
           show() { chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
               --disable-sync --user-data-dir="$PWD/profile" $as_root "$@" "file://$PWD/r.html" 2>/dev/null; }"#;

/// A project in a temporary folder. The methods that build it take and return it, so they chain.
pub struct Project {
    /// Holds the checkout and the folders beside it.
    temp_dir: TempDir,
    /// The checkout, in which every command starts.
    pub root: PathBuf,
    /// The environment variables that [`Self::env`] added.
    variables: Vec<(String, String)>,
}

// Building a project.
impl Project {
    /// Returns a project with no files, which is not yet a git repository.
    pub fn empty() -> Self {
        Self::named("my project")
    }

    /// Returns an empty project whose checkout has this folder name.
    pub fn named(folder: &str) -> Self {
        let temp_dir = TempDir::with_prefix("drilled-").unwrap();
        let project = Self {
            root: temp_dir.path().canonicalize().unwrap().join(folder),
            temp_dir,
            variables: Vec::new(),
        };
        fs::create_dir(&project.root).unwrap();
        fs::create_dir(project.beside("state")).unwrap();
        fs::create_dir(project.beside("tmp")).unwrap();
        project
    }

    /// Returns a project whose only file is a `gate.yaml` with this text.
    pub fn with_policy(policy: &str) -> Self {
        Self::empty().file("gate.yaml", policy)
    }

    /// Returns a committed copy of `fixtures/NAME`.
    pub fn fixture(name: &str) -> Self {
        Self::empty().overlay(name).committed()
    }

    /// Returns a committed copy of a fixture. Its files such as `.claude` are stored as `dot-claude`,
    /// so that they do not act on this repository, and get their real names here.
    pub fn with_hidden_files(name: &str) -> Self {
        let project = Self::empty().overlay(name);
        project.sh(r#"for file in dot-*; do mv "$file" ".${file#dot-}"; done"#);
        project.committed()
    }

    /// Returns a committed copy of `fixtures/sound`, with `fixtures/traps/NAME` laid over it. A
    /// trap is a set-up that would get a false mutation score from a careless tool.
    pub fn trap(name: &str) -> Self {
        Self::empty()
            .overlay("sound")
            .overlay(&format!("traps/{name}"))
            .committed()
    }

    /// Copies the files of `fixtures/NAME` into the checkout, over any that are there.
    pub fn overlay(self, name: &str) -> Self {
        self.sh(&format!("cp -R '{FIXTURES}/{name}/.' ."));
        self
    }

    /// Writes a file and the folders above it. A path that starts with `../` is beside the checkout.
    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes a `firedrill.yaml` with this YAML under `guardrails`, such as `gate: { command: ./a }`.
    /// Only the first line is indented for the caller.
    pub fn guardrails(self, guardrails: &str) -> Self {
        let config = format!("version: 1\nguardrails:\n  {guardrails}\n");
        self.file("firedrill.yaml", config)
    }

    /// Adds a script that runs `firedrill check WHAT`. A built-in guardrail can be proven only in a
    /// project that runs it.
    pub fn checking(self, what: &str) -> Self {
        self.file("loop.sh", format!("firedrill check {what}\n"))
    }

    /// Sets an environment variable for every later command, over the harness's own value.
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    /// Makes the folder around the checkout the home folder of every later command.
    pub fn with_empty_home(self) -> Self {
        let home = self.beside("").display().to_string();
        self.env("HOME", home)
    }

    /// Commits every file. The first call creates the repository, on the branch `main`.
    pub fn committed(self) -> Self {
        self.sh("git init -q -b main && git add -A && git commit -q --allow-empty -m change");
        self
    }
}

// Running commands in it.
impl Project {
    /// Runs firedrill with `--json` and returns its report. Also asserts what must hold after every
    /// run: the checkout is unchanged, no scratch file is left, and the report is consistent.
    pub fn drill(&self, arguments: &str) -> Report {
        let before = self.contents();
        let report = self.run(&format!("{arguments} --json")).report();
        assert!(self.contents() == before, "the checkout changed");
        assert_eq!(self.leftovers(), [""; 0]);
        report
    }

    /// Runs firedrill, and asserts nothing. `arguments` are split as a shell would split them.
    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs firedrill from a shell that first runs `setup`, such as `ulimit -t 9`. That shell also
    /// reads `arguments`, so they may hold a redirection.
    pub fn run_after(&self, setup: &str, arguments: &str) -> Run {
        let script = format!("{setup}; exec \"$FIREDRILL\" {arguments}");
        self.shell(&script).output().unwrap().into()
    }

    /// Returns the command that [`Self::run`] would run, for a test that starts it by itself.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.test_command(BINARY, arguments);
        command.args(shell_words::split(arguments).unwrap());
        command
    }

    /// Runs a script with `sh -e`, asserts that it succeeds, and returns its stdout. In the script,
    /// `$FIREDRILL` is the binary under test.
    pub fn sh(&self, script: &str) -> String {
        let run = Run::from(self.shell(script).output().unwrap());
        assert_eq!(run.code, 0, "{script}\n{}", run.output());
        run.stdout
    }

    /// Returns the command that [`Self::sh`] would run, for a test that starts it by itself.
    pub fn shell(&self, script: &str) -> Command {
        if script.contains("$HOME") || script.contains("~/") {
            assert!(
                self.variables.iter().any(|(name, _)| name == "HOME"),
                "this script would use the real home folder; call `with_empty_home` first:\n{script}"
            );
        }
        let mut command = self.test_command("sh", script);
        command.args(["-ec", script]);
        command
    }
}

// Looking at what the commands left behind.
impl Project {
    /// Returns the path of `name` in the folder around the checkout.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// Returns the lines of `$STATE/NAME`, or none if no script has written that file.
    pub fn state(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.beside("state").join(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    /// Returns every path in the checkout with its bytes, `.git` included. A folder has no bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut contents = BTreeMap::new();
        for entry in WalkDir::new(&self.root) {
            let path = entry.unwrap().into_path();
            let bytes = fs::read(&path).unwrap_or_default();
            contents.insert(path, bytes);
        }
        contents
    }

    /// Returns the names of firedrill's scratch files and folders in `$TMPDIR`.
    pub fn leftovers(&self) -> Vec<String> {
        fs::read_dir(self.beside("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .filter(|name| name.starts_with("firedrill"))
            .collect()
    }

    /// Whether a running process has this project's `$STATE` folder among its arguments. A process
    /// id would not do, because the ids that a command sees in its sandbox belong to other
    /// processes outside.
    pub fn has_live_process(&self) -> bool {
        let command_lines = self.sh("ps -eww -o args");
        command_lines.contains(self.beside("state").to_str().unwrap())
    }
}
