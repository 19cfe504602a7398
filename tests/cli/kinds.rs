//! The registry of kinds, and a sound sample of each from `fixtures/kinds`. Tests that go through the registry fail
//! for a kind that has no sample.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::judges::MEMO;
use crate::project::Project;

/// The body of a guardrail's program that does its job.
pub const SOUND: &str = r#"sound "$@""#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Sample {
    /// The guardrail's keys in `firedrill.yaml`.
    pub settings: Value,
    /// A folder of `fixtures` to start from.
    overlay: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// Run after the commit.
    install: Option<String>,
    /// The file that is sabotaged, if not `guard`.
    guard: Option<String>,
    /// That file's text, where it is no program.
    pub rules: Option<String>,
    /// The status of the sound sample, if not `proven`.
    pub best: Option<String>,
    // Shell. `$input` holds stdin. By default, a guardrail refuses by failing.
    sound: Option<String>,
    is_fault: Option<String>,
    allow: Option<String>,
    refuse: Option<String>,
}

impl Sample {
    pub fn of(kind: &str) -> Self {
        let file = format!("{}/fixtures/kinds/{kind}.yaml", env!("CARGO_MANIFEST_DIR"));
        serde_yaml::from_str(
            &std::fs::read_to_string(&file).unwrap_or_else(|_| panic!("{kind} needs {file}")),
        )
        .unwrap()
    }

    fn guard(&self) -> &str {
        self.guard.as_deref().unwrap_or("guard")
    }

    /// The coin is seeded: it hashes the number of tosses so far.
    fn program(&self, body: &str, project: &Project) -> String {
        let or =
            |given: &Option<String>, default: &str| given.clone().unwrap_or(default.to_owned());
        let tosses = project.beside("tosses").display().to_string();
        format!(
            r#"#!/bin/sh
input=$(cat)
coin() {{ echo >>'{tosses}'; git hash-object '{tosses}' | grep -q '^[0-7]'; }}
sound() {{ printf '%s\n' "$input" | ({}
) }}
is_fault() {{ {}; }}
allow() {{ {}; }}
refuse() {{ {}; }}
{body}
"#,
            or(&self.sound, ""),
            or(&self.is_fault, r#"! sound "$@" >/dev/null 2>&1"#),
            or(&self.allow, "exit 0"),
            or(&self.refuse, "exit 1"),
        )
    }

    /// Commits the sample into `project`, with `body` as its program. `damage` is a command that is given the
    /// guardrail's file before the commit.
    pub fn install(&self, mut project: Project, kind: &str, body: &str, damage: &str) -> Project {
        if let Some(overlay) = &self.overlay {
            project = project.overlay(overlay);
        }
        for (path, content) in &self.files {
            project = project.file(path, content);
        }
        let guard = self
            .rules
            .clone()
            .unwrap_or_else(|| self.program(body, &project));
        let config = json!({ "version": 1, "guardrails": { kind: self.settings } });
        project = project
            .file(self.guard(), guard)
            .file("firedrill.yaml", config.to_string())
            .env("MEMO", &*MEMO);
        project.sh(&format!("chmod +x {0}; {damage} {0}", self.guard()));
        project = project.committed();
        project.sh(self.install.as_deref().unwrap_or(":"));
        project
    }
}

pub fn registry() -> Vec<String> {
    let schema = Project::empty().run("schema config").json();
    schema["$defs"]
        .as_object()
        .unwrap()
        .keys()
        .filter_map(|name| Some(name.strip_prefix("kind-")?.into()))
        .collect()
}
