//! The model of each agent, against what the real agent did.

use serde_json::{Value, json};

use crate::project::Project;

/// Set-ups with the real answer to each call, as `scripts/check-agreement --record` writes them.
const VECTORS: &str = include_str!("../vectors/agents.jsonl");
const THREADS: usize = 4;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn project(vector: &Value) -> Project {
    let files = vector["files"].as_object().unwrap().iter();
    let project = files.fold(Project::empty(), |project, (path, content)| {
        project.file(path, text(content))
    });
    for path in vector["executable"].as_array().unwrap() {
        project.sh(&format!("chmod +x '{}'", text(path)));
    }
    project.committed()
}

/// A call that is held for a person is stopped, like one that is blocked.
fn disagreements(vector: &Value) -> Vec<String> {
    let (agent, calls) = (text(&vector["agent"]), vector["calls"].as_array().unwrap());
    let asked = Value::from_iter(calls.iter().map(|call| json!({ text(&call[0]): call[1] })));
    let project = project(vector).file("../calls.json", asked.to_string());
    let verdicts = project
        .run(&format!(
            "check call --json --agent {agent} --calls ../calls.json"
        ))
        .json();
    let pairs = calls
        .iter()
        .enumerate()
        .map(|(at, call)| (call, &verdicts[at]["agents"][agent]));
    let agrees = |call: &Value, verdict: &Value| match text(&verdict["decision"]) {
        "ran" => call[2] == "ran",
        "blocked" | "asked" => call[2] != "ran",
        _ => false,
    };
    let wrong = pairs.filter(|(call, verdict)| !agrees(call, verdict));
    wrong
        .map(|(call, verdict)| format!("{agent} {call}: {verdict}\n  in {}", vector["files"]))
        .collect()
}

#[test]
fn the_model_gives_each_recorded_answer() {
    let vectors: Vec<Value> = VECTORS
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let share = |first| {
        Vec::from_iter(
            vectors
                .iter()
                .skip(first)
                .step_by(THREADS)
                .flat_map(disagreements),
        )
    };
    let wrong: Vec<String> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|first| scope.spawn(move || share(first))));
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(
        !vectors.is_empty() && wrong.is_empty(),
        "{}",
        wrong.join("\n")
    );
}

#[test]
#[ignore = "needs the agents"]
fn the_installed_agents_agree_on_generated_calls() {
    let script = format!(
        "'{}/scripts/check-agreement' --seed 1 --cases 48 --batch 8",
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
