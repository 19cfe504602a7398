//! A scratch project to run the binary in, and what a run gave.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_firedrill");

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

/// Defines `show`, which opens the `r.html` beside the project.
pub const CHROMIUM: &str = r#"cd ..; [ "$(id -u)" -ne 0 ] || as_root=--no-sandbox
           show() { chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
               --disable-sync --user-data-dir="$PWD/profile" $as_root "$@" "file://$PWD/r.html" 2>/dev/null; }"#;

/// The variable itself, or the fixture that uses it from outside a project.
static NAMES_STATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bSTATE\b[^.]|/generator\.sh").unwrap());

/// Whether firedrill finds a sandbox on this machine.
static HAS_SANDBOX: LazyLock<bool> = LazyLock::new(|| {
    let settings =
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": ":"}]}]}}"#;
    let project = Project::empty().file(".claude/settings.json", settings);
    let output = project
        .bare_program(BINARY)
        .args(["check", "call", "--command", "ls"])
        .output()
        .unwrap();
    !String::from_utf8_lossy(&output.stderr).contains("there is no sandbox")
});

pub struct Project {
    home: TempDir,
    pub root: PathBuf,
    variables: Vec<(String, String)>,
}

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub struct Report(pub Value);

impl Project {
    pub fn empty() -> Self {
        Self::named("my project")
    }

    pub fn named(folder: &str) -> Self {
        let home = tempfile::Builder::new()
            .prefix("drilled-")
            .tempdir()
            .unwrap();
        let root = home.path().canonicalize().unwrap().join(folder);
        let project = Self {
            home,
            root,
            variables: Vec::new(),
        };
        for folder in [
            project.root.clone(),
            project.beside("state"),
            project.beside("tmp"),
        ] {
            fs::create_dir(folder).unwrap();
        }
        project
    }

    pub fn with_policy(policy: &str) -> Self {
        Self::empty().file("gate.yaml", policy)
    }

    /// A committed copy of a folder under `fixtures`.
    pub fn fixture(name: &str) -> Self {
        Self::empty().overlay(name).committed()
    }

    pub fn trap(name: &str) -> Self {
        Self::empty()
            .overlay("sound")
            .overlay(&format!("traps/{name}"))
            .committed()
    }

    pub fn overlay(self, name: &str) -> Self {
        self.sh(&format!(
            "cp -R '{}/fixtures/{name}/.' .",
            env!("CARGO_MANIFEST_DIR")
        ));
        self
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A `firedrill.yaml` with this under `guardrails`, in flow style.
    pub fn guardrails(self, guardrails: &str) -> Self {
        self.file(
            "firedrill.yaml",
            format!("version: 1\nguardrails:\n  {guardrails}\n"),
        )
    }

    /// Adds a script that runs `firedrill check WHAT`, which makes that built-in guardrail the project's own.
    pub fn checking(self, what: &str) -> Self {
        self.file("loop.sh", format!("firedrill check {what}\n"))
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    pub fn committed(self) -> Self {
        self.sh("git init -q -b main && git add -A && git commit -q --allow-empty -m change");
        self
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// The lines of a file that a fixture wrote under `$STATE`.
    pub fn state(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.beside("state").join(name))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    fn bare_program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars().filter(|(name, _)| {
            // Cargo's long library path makes every program a quarter slower to start.
            [
                "GIT_",
                "GITHUB_",
                "CLICOLOR",
                "NO_COLOR",
                "COLUMNS",
                "PYTHON",
                "CARGO_TARGET",
                "LD_LIBRARY_PATH",
                "FIREDRILL_SANDBOX",
                "FIREDRILL_ALLOW",
            ]
            .iter()
            .any(|start| name.starts_with(start))
        }) {
            command.env_remove(name);
        }
        let config = self.home.path().join("gitconfig");
        fs::write(
            &config,
            "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n",
        )
        .unwrap();
        command
            .current_dir(&self.root)
            .env("GIT_CONFIG_GLOBAL", config)
            .env("FIREDRILL", BINARY)
            .env("RUST_BACKTRACE", "0");
        command.envs(
            [
                ("STATE", "state"),
                ("TMPDIR", "tmp"),
                ("FIREDRILL_CACHE_DIR", "cache"),
            ]
            .map(|(name, folder)| (name, self.beside(folder))),
        );
        command
    }

    /// `arguments` only decide which grants it gets.
    fn program(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.bare_program(program);
        if !*HAS_SANDBOX {
            // The fixtures are our own scripts. The tests of the sandbox itself are among the ignored ones.
            command.env("FIREDRILL_SANDBOX", "off");
        } else if let grants @ [_, ..] = &self.grants(arguments)[..] {
            command.env("FIREDRILL_ALLOW", grants.join("\n"));
        }
        command.envs(self.variables.clone());
        command
    }

    /// The grants for the folders in which fixtures keep their state.
    fn grants(&self, arguments: &str) -> Vec<String> {
        let mut grants = Vec::new();
        // `judge.sh`, which lies outside the project, uses both folders.
        let memo = self.variables.iter().find(|(name, _)| name == "MEMO");
        if memo.is_some() || NAMES_STATE.is_match(arguments) || self.uses_state() {
            grants.push(format!("write={}", self.beside("state").display()));
        }
        if let Some((_, folder)) = memo {
            grants.push(format!("write={folder}"));
        }
        grants
    }

    fn uses_state(&self) -> bool {
        let entries = walkdir::WalkDir::new(&self.root).max_depth(4).into_iter();
        let files = entries.filter_entry(|entry| {
            entry.file_name() != "node_modules" && entry.file_name() != "objects"
        });
        let small = files.flatten().filter(|file| {
            file.metadata()
                .is_ok_and(|it| it.is_file() && it.len() < 1 << 16)
        });
        small.take(200).any(|file| {
            fs::read_to_string(file.path()).is_ok_and(|text| NAMES_STATE.is_match(&text))
        })
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.program("sh", script);
        command.args(["-ec", script]);
        command
    }

    pub fn sh(&self, script: &str) -> String {
        let run = Run::from(self.shell(script).output().unwrap());
        assert_eq!(run.code, 0, "{script}\n{}{}", run.stdout, run.stderr);
        run.stdout
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY, arguments);
        command.args(shell_words::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Like [`Self::run`], after shell commands such as `ulimit` have set the scene.
    pub fn run_after(&self, scene: &str, arguments: &str) -> Run {
        let script = format!("{scene}; exec \"$FIREDRILL\" {arguments}");
        self.shell(&script).output().unwrap().into()
    }

    /// Runs with `--json`, and checks what must hold after every run.
    pub fn drill(&self, arguments: &str) -> Report {
        let before = self.contents();
        let report = self.run(&format!("{arguments} --json")).report();
        assert!(self.contents() == before, "the checkout changed");
        assert_eq!(self.leftovers(), [""; 0]);
        report
    }

    /// Every file's bytes, those under `.git` included.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let entries = walkdir::WalkDir::new(&self.root)
            .into_iter()
            .map(|entry| entry.unwrap().path().to_owned());
        entries
            .map(|path| (path.clone(), fs::read(path).unwrap_or_default()))
            .collect()
    }

    pub fn leftovers(&self) -> Vec<String> {
        let names = fs::read_dir(self.beside("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with("firedrill")).collect()
    }

    /// Whether a process runs that has this project's `$STATE` folder among its arguments. A process id would not
    /// do, because the ids that a command sees in its sandbox belong to other processes outside.
    pub fn has_live_process(&self) -> bool {
        self.sh("ps -eww -o args")
            .contains(self.beside("state").to_str().unwrap())
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    pub fn report(&self) -> Report {
        let report = Report(self.json());
        assert_eq!(report.exit(), i64::from(self.code));
        for outcome in ["passed", "failed", "warned", "skipped", "waived"] {
            assert_eq!(report.0[outcome], report.ids(outcome).len());
        }
        let ids: std::collections::HashSet<_> = report
            .results()
            .iter()
            .map(|result| result["id"].to_string())
            .collect();
        assert_eq!(ids.len(), report.results().len(), "ids repeat");
        for result in report
            .results()
            .iter()
            .filter(|result| result["outcome"] == "failed" || result["outcome"] == "warned")
        {
            assert!(result["fix"].is_string(), "no fix: {result}");
        }
        report
    }

    #[track_caller]
    pub fn refused(&self, message: &str) {
        assert!(
            self.code == 2 && self.stdout.is_empty() && self.stderr.contains(message),
            "exit {}: {}{}",
            self.code,
            self.stdout,
            self.stderr
        );
    }
}

impl Report {
    pub fn exit(&self) -> i64 {
        self.0["exitCode"].as_i64().unwrap()
    }

    pub fn results(&self) -> &[Value] {
        self.0["results"].as_array().unwrap()
    }

    pub fn ids(&self, outcome: &str) -> Vec<&str> {
        self.results()
            .iter()
            .filter(|result| result["outcome"] == outcome)
            .map(|result| result["id"].as_str().unwrap())
            .collect()
    }

    #[track_caller]
    pub fn result(&self, id: &str) -> &Value {
        self.results()
            .iter()
            .find(|result| result["id"] == id)
            .unwrap_or_else(|| panic!("no {id} in {:#}", self.0))
    }

    /// Checks a drill's outcome, and that its words include `words`.
    #[track_caller]
    pub fn has(&self, id: &str, outcome: &str, words: &str) {
        let result = self.result(id);
        let said = ["stimulus", "actual", "detail", "fix"]
            .map(|field| result[field].as_str().unwrap_or_default())
            .join("\n");
        assert!(
            result["outcome"] == outcome && said.contains(words),
            "{result:#}"
        );
    }

    pub fn coverage(&self, mode: &str) -> &str {
        let rows = self.0["coverage"].as_array().unwrap();
        rows.iter()
            .find(|row| row["failureMode"].as_str().unwrap().starts_with(mode))
            .unwrap()["status"]
            .as_str()
            .unwrap()
    }

    pub fn notes(&self) -> String {
        self.0["notes"].to_string()
    }

    pub fn score(&self) -> Option<f64> {
        self.0["mutationScore"].as_f64()
    }

    /// The score and the exit code.
    #[track_caller]
    pub fn ends(&self, score: Option<f64>, exit: i64) {
        assert_eq!(
            (self.score(), self.exit()),
            (score, exit),
            "{:#}",
            Value::from_iter(
                self.results()
                    .iter()
                    .filter(|result| result["outcome"] != "passed")
                    .cloned()
            )
        );
    }

    pub fn mutants(&self) -> Vec<&Value> {
        self.results()
            .iter()
            .filter_map(|result| result.get("mutant"))
            .collect()
    }

    /// `FILE:LINE` of each mutant with this status.
    pub fn places(&self, status: &str) -> Vec<String> {
        let found = self
            .mutants()
            .into_iter()
            .filter(|mutant| mutant["status"] == status);
        found
            .map(|mutant| format!("{}:{}", mutant["file"].as_str().unwrap(), mutant["line"]))
            .collect()
    }

    /// The reach of each survivor, in the order of the code.
    pub fn reaches(&self) -> Vec<&str> {
        self.mutants()
            .iter()
            .filter_map(|mutant| mutant["reach"].as_str())
            .collect()
    }
}
