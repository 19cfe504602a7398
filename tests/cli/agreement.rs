//! Compares firedrill's model of each agent with what the real agent did.

use std::collections::BTreeMap;
use std::thread;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::project::Project;

/// One [`Recording`] per line, as `scripts/check-agreement --record` writes them.
const RECORDINGS: &str = include_str!("../vectors/agents.jsonl");
const THREADS: usize = 4;

/// A project, and the real agent's answer to each of some calls in it.
#[derive(Deserialize)]
struct Recording {
    agent: String,
    /// The content of each file, by its path.
    files: BTreeMap<String, String>,
    /// The paths of the files that must be executable.
    executable: Vec<String>,
    calls: Vec<RecordedCall>,
}

/// One call, which is stored as a list of these fields.
#[derive(Debug, Deserialize)]
struct RecordedCall {
    /// The key that `check call --calls` takes, such as `command` or `read`.
    kind: String,
    /// The command line or path.
    subject: Value,
    /// `ran`, or how the real agent stopped it.
    real_decision: String,
    /// Further keys of the call, such as `mode`.
    #[serde(default)]
    extras: Map<String, Value>,
}

impl Recording {
    /// Creates the recorded project.
    fn project(&self) -> Project {
        let mut project = Project::empty();
        for (path, content) in &self.files {
            project = project.file(path, content);
        }
        for path in &self.executable {
            project.sh(&format!("chmod +x '{path}'"));
        }
        project.committed()
    }

    /// Describes each call on which `check call` differs from the real agent.
    fn disagreements(&self) -> Vec<String> {
        let Self {
            agent,
            files,
            calls,
            ..
        } = self;
        let input: Value = calls
            .iter()
            .map(|call| {
                let mut fields = call.extras.clone();
                fields.insert(call.kind.clone(), call.subject.clone());
                Value::from(fields)
            })
            .collect();
        let project = self.project().file("../calls.json", input.to_string());
        let command = format!("check call --json --agent {agent} --calls ../calls.json");
        let verdicts = project.run(&command).json();

        let mut disagreements = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let verdict = &verdicts[index]["agents"][agent];
            if !agrees(call, verdict) {
                disagreements.push(format!("{agent} {call:?}: {verdict}\n  in {files:?}"));
            }
        }
        disagreements
    }
}

/// Whether the model and the real agent agree on whether the call runs. A call that is held for a
/// person counts as stopped, like one that is blocked.
fn agrees(call: &RecordedCall, verdict: &Value) -> bool {
    let really_ran = call.real_decision == "ran";
    match verdict["decision"].as_str().unwrap() {
        "ran" => really_ran,
        "blocked" | "asked" => !really_ran,
        _ => false,
    }
}

/// Checks one thread's share of the recordings.
fn disagreements_in_share(recordings: &[Recording], thread_index: usize) -> Vec<String> {
    recordings
        .iter()
        .skip(thread_index)
        .step_by(THREADS)
        .flat_map(Recording::disagreements)
        .collect()
}

#[test]
fn the_model_gives_each_recorded_answer() {
    let recordings: Vec<Recording> = RECORDINGS
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(!recordings.is_empty());

    let mut disagreements = Vec::new();
    thread::scope(|scope| {
        let recordings = &recordings;
        let mut threads = Vec::new();
        for index in 0..THREADS {
            threads.push(scope.spawn(move || disagreements_in_share(recordings, index)));
        }
        for thread in threads {
            disagreements.extend(thread.join().unwrap());
        }
    });
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
#[ignore = "needs the agents"]
fn the_installed_agents_agree_on_generated_calls() {
    let script = format!(
        "'{}/scripts/check-agreement' --seed 1 --cases 56 --batch 8",
        env!("CARGO_MANIFEST_DIR")
    );
    let table = Project::empty().sh(&script);
    for agent in ["claude", "codex", "gemini", "copilot"] {
        assert!(table.contains(&format!("| {agent} ")), "{table}");
    }
    assert!(
        !table.contains("FALSE") && !table.contains("NOT ASKED"),
        "{table}"
    );
}
