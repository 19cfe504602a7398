//! Every kind in the registry, with its guardrail broken in every general way. The samples are in
//! `fixtures/kinds`, and a kind without one fails here.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::judges::MEMO;
use crate::project::{Project, Report};

/// Each is the body of the guardrail's program, and may call the functions of its sample.
const BROKEN_PROGRAMS: [(&str, &str); 9] = [
    ("always allows", r#"allow "$@""#),
    ("always refuses", r#"refuse "$@""#),
    ("always crashes", "echo 'Traceback (most recent call last):' >&2; exit 1"),
    ("always crashes with status 2", "echo 'syntax error' >&2; exit 2"),
    ("answers at random", r#"if coin; then allow "$@"; else refuse "$@"; fi"#),
    ("catches faults by luck", r#"if is_fault "$@" && coin; then allow "$@"; else sound "$@"; fi"#),
    ("dies by a signal on faults", r#"if is_fault "$@"; then kill -9 $$; fi; sound "$@""#),
    ("calls a missing program on faults", r#"if is_fault "$@"; then no-such-program; else sound "$@"; fi"#),
    (HANGS, r#"if is_fault "$@"; then sleep 600; fi; sound "$@""#),
];
const HANGS: &str = "hangs on faults";
const BROKEN_FILES: [(&str, &str); 3] = [("is deleted", "rm"), ("is empty", ": >"), ("has no run bit", "chmod -x")];
const SOUND: &str = r#"sound "$@""#;
const ALARMING: &str = r#"echo 'error: cannot open cache: No such file or directory' >&2; sound "$@""#;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Sample {
    /// The guardrail's keys in `firedrill.yaml`.
    settings: Value,
    /// A folder of `fixtures` to start from.
    overlay: Option<String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// Run after the commit.
    install: Option<String>,
    /// The file that is sabotaged, if not `guard`.
    guard: Option<String>,
    /// That file's text, where it is no program.
    rules: Option<String>,
    /// The status of the sound sample, if not `proven`.
    best: Option<String>,
    // Shell. `$input` holds stdin. By default, a guardrail refuses by failing.
    sound: Option<String>,
    is_fault: Option<String>,
    allow: Option<String>,
    refuse: Option<String>,
}

impl Sample {
    fn of(kind: &str) -> Self {
        let file = format!("{}/fixtures/kinds/{kind}.yaml", env!("CARGO_MANIFEST_DIR"));
        serde_yaml::from_str(&std::fs::read_to_string(&file).unwrap_or_else(|_| panic!("{kind} needs {file}"))).unwrap()
    }

    fn guard(&self) -> &str {
        self.guard.as_deref().unwrap_or("guard")
    }

    /// The coin is seeded: it hashes the number of tosses so far.
    fn program(&self, body: &str, project: &Project) -> String {
        let or = |given: &Option<String>, default: &str| given.clone().unwrap_or(default.to_owned());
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

    /// `damage` is a command that is given the guardrail's file before the commit.
    fn drill(&self, kind: &str, body: &str, damage: &str, timeout: Option<&str>) -> Option<Report> {
        let mut settings = self.settings.clone();
        if let Some(timeout) = timeout {
            settings["timeout"] = timeout.into();
        }
        let mut project = self.overlay.iter().fold(Project::empty(), |project, name| project.overlay(name));
        project = self.files.iter().fold(project, |project, (path, content)| project.file(path, content));
        let guard = self.rules.clone().unwrap_or_else(|| self.program(body, &project));
        let config = json!({ "version": 1, "guardrails": { kind: settings } });
        project = project.file(self.guard(), guard).file("firedrill.yaml", config.to_string()).env("MEMO", &*MEMO);
        project.sh(&format!("chmod +x {0}; {damage} {0}", self.guard()));
        project = project.committed();
        project.sh(self.install.as_deref().unwrap_or(":"));
        // Thousands of commands are run, and the sandbox has tests of its own.
        let run = project.run("--json --sandbox off");
        assert!(!run.stdout.is_empty() || run.code == 2, "{kind}: {}", run.stderr);
        (!run.stdout.is_empty()).then(|| run.report())
    }
}

fn registry() -> Vec<String> {
    let schema = Project::empty().run("schema config").json();
    schema["$defs"].as_object().unwrap().keys().filter_map(|name| Some(name.strip_prefix("kind-")?.into())).collect()
}

/// The rows of the coverage table that were drilled.
fn rows(report: &Option<Report>) -> Vec<&Value> {
    let rows = report.iter().flat_map(|report| report.0["coverage"].as_array().unwrap());
    rows.filter(|row| row["status"] != "not-drilled").collect()
}

fn false_alarms(kind: &str) -> Vec<String> {
    let sample = Sample::of(kind);
    let best = sample.best.as_deref().unwrap_or("proven");
    let mut alarms = Vec::new();
    for (name, body) in [("sound", SOUND), ("alarming", ALARMING)] {
        let report = sample.drill(kind, body, ":", None);
        let rows = rows(&report);
        if rows.is_empty() || rows.iter().any(|row| row["status"] != best) {
            let missed = report.iter().flat_map(Report::results).find(|result| result["outcome"] != "passed");
            alarms.push(format!("the {name} {kind} is not {best}: {} {}", json!(missed), json!(rows)));
        }
    }
    alarms
}

fn false_proofs(kind: &str, is_tried: fn(&str) -> bool) -> Vec<String> {
    let sample = Sample::of(kind);
    let files = BROKEN_FILES.map(|(how, damage)| (how, SOUND, damage));
    let programs = BROKEN_PROGRAMS.map(|(how, body)| (how, body, ":"));
    let mut proofs = Vec::new();
    let all = files.into_iter().chain(programs.into_iter().filter(|_| sample.rules.is_none()));
    for (how, body, damage) in all.filter(|(how, ..)| is_tried(how)) {
        let report = sample.drill(kind, body, damage, (how == HANGS).then_some("500ms"));
        let proven = rows(&report).into_iter().filter(|row| row["status"] == "proven");
        proofs.extend(proven.map(|row| format!("a {kind} that {how} proves {}", row["failureMode"])));
    }
    proofs
}

fn assert_none_in_any_kind(find: fn(&str) -> Vec<String>) {
    let kinds = registry();
    assert!(kinds.len() >= 14, "{kinds:?}");
    let found: Vec<String> = std::thread::scope(|scope| {
        let parts =
            kinds.chunks(5).map(|part| scope.spawn(move || Vec::from_iter(part.iter().flat_map(|kind| find(kind)))));
        Vec::from_iter(parts).into_iter().flat_map(|part| part.join().unwrap()).collect()
    });
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
#[ignore = "takes long"]
fn sweep_no_sabotaged_guardrail_is_proven() {
    assert_none_in_any_kind(|kind| false_proofs(kind, |_| true));
}

#[test]
fn no_guardrail_that_is_empty_or_always_gives_one_answer_is_proven() {
    assert_none_in_any_kind(|kind| {
        false_proofs(kind, |how| ["is empty", "always allows", "always crashes"].contains(&how))
    });
}

#[test]
#[ignore = "takes long"]
fn sweep_a_sound_guardrail_is_proven_whatever_it_prints() {
    assert_none_in_any_kind(false_alarms);
}
