//! Lists the kinds of guardrail, and installs a working sample of each from `fixtures/kinds`.
//!
//! Tests that go through [`registry`] fail for a kind that has no sample, so a new kind cannot
//! escape them.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::judges::MEMO;
use crate::project::{FIXTURES, Project};

/// The `body` for [`Sample::install`] that makes the guardrail do its job.
pub const SOUND: &str = r#"sound "$@""#;

/// The `damage` for [`Sample::install`] that leaves the guardrail's file as it is.
pub const NO_DAMAGE: &str = ":";

/// There are at least this many kinds. A shorter list means that the schema was misread.
const MIN_KINDS: usize = 14;

/// A working guardrail of one kind, as `fixtures/kinds/KIND.yaml` describes it.
///
/// Most guardrails are programs. For those, the last four fields are the bodies of shell functions,
/// from which a test puts together a sound or a broken program. In them, `$input` holds stdin.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Sample {
    /// The guardrail's keys in `firedrill.yaml`.
    pub settings: Value,
    /// A folder of `fixtures` to start from.
    overlay: Option<String>,
    /// Further files, by path.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// A shell command that turns the guardrail on. It runs after the commit.
    install: Option<String>,
    /// The path of the guardrail's own file, which tests sabotage. The default is `guard`.
    guard: Option<String>,
    /// The text of that file, if the guardrail is a list of rules and not a program.
    pub rules: Option<String>,
    /// The coverage status that the sound sample gets, if it is not `proven`.
    pub best: Option<String>,
    /// Gives the right answer.
    sound: Option<String>,
    /// Succeeds if the input is a fault. The default is that `sound` fails on it.
    is_fault: Option<String>,
    /// Lets the input through. The default is `exit 0`.
    allow: Option<String>,
    /// Stops the input. The default is `exit 1`.
    refuse: Option<String>,
}

impl Sample {
    /// Reads the sample of a kind. The test fails if there is none.
    pub fn of(kind: &str) -> Self {
        let path = format!("{FIXTURES}/kinds/{kind}.yaml");
        let text = fs::read_to_string(&path).unwrap_or_else(|_| panic!("{kind} needs {path}"));
        serde_yaml::from_str(&text).unwrap()
    }

    /// Whether the guardrail is a program that firedrill runs, and not a list of rules.
    pub fn is_program(&self) -> bool {
        self.rules.is_none()
    }

    /// Writes the sample and its `firedrill.yaml` into `project`, commits them, and turns it on.
    ///
    /// `body` is the main part of the guardrail's program, and may call `sound`, `is_fault`,
    /// `allow`, `refuse` and `coin`. `damage` is a shell command, such as `rm`, that is given the
    /// guardrail's file before the commit.
    pub fn install(&self, mut project: Project, kind: &str, body: &str, damage: &str) -> Project {
        if let Some(overlay) = &self.overlay {
            project = project.overlay(overlay);
        }
        for (path, content) in &self.files {
            project = project.file(path, content);
        }

        let guard_path = self.guard.as_deref().unwrap_or("guard");
        let guard_text = match &self.rules {
            Some(rules) => rules.clone(),
            None => self.program(body, &project),
        };
        let config = json!({ "version": 1, "guardrails": { kind: self.settings } });
        project = project
            .file(guard_path, guard_text)
            .file("firedrill.yaml", config.to_string())
            .env("MEMO", &*MEMO);
        project.sh(&format!("chmod +x {guard_path}; {damage} {guard_path}"));

        project = project.committed();
        if let Some(install) = &self.install {
            project.sh(install);
        }
        project
    }

    /// Returns a shell script that defines the sample's functions and then runs `body`.
    ///
    /// `coin` succeeds half of the time. It hashes the number of tosses so far, so every run of a
    /// test sees the same sequence.
    fn program(&self, body: &str, project: &Project) -> String {
        const SOUND_FAILS: &str = r#"! sound "$@" >/dev/null 2>&1"#;

        let sound = self.sound.as_deref().unwrap_or_default();
        let is_fault = self.is_fault.as_deref().unwrap_or(SOUND_FAILS);
        let allow = self.allow.as_deref().unwrap_or("exit 0");
        let refuse = self.refuse.as_deref().unwrap_or("exit 1");
        let tosses = project.beside("tosses").display().to_string();
        format!(
            r#"#!/bin/sh
input=$(cat)
coin() {{ echo >>'{tosses}'; git hash-object '{tosses}' | grep -q '^[0-7]'; }}
sound() {{ printf '%s\n' "$input" | ({sound}
) }}
is_fault() {{ {is_fault}; }}
allow() {{ {allow}; }}
refuse() {{ {refuse}; }}
{body}
"#
        )
    }
}

/// Returns the name of every kind that the binary knows, from the schema of its config.
pub fn registry() -> Vec<String> {
    let schema = Project::empty().run("schema config").json();
    let definitions = schema["$defs"].as_object().unwrap();
    let kinds: Vec<String> = definitions
        .keys()
        .filter_map(|name| name.strip_prefix("kind-"))
        .map(str::to_owned)
        .collect();
    assert!(kinds.len() >= MIN_KINDS, "{kinds:?}");
    kinds
}
