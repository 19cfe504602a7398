//! Risk judges, routers, progress scorers, panels and comparisons.

mod check;
mod commands;
mod compare;
#[path = "../../../src/host/loopback.rs"]
pub mod loopback;
pub mod models;
mod panel;
mod progress;
mod router;
mod yours;

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use crate::project::Project;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/judges");

/// A prompt that `judge.sh` can read: any rules, and then a change to one file as JSON.
const CHANGE_LINE: &str = r#"{"objective": "Rate this", "files": [{{#files}}{"filename": "{{{filename}}}", "status": "{{status}}", "additions": 0, "deletions": 0},{{/files}} {"filename": "a.png", "status": "added", "additions": 0, "deletions": 0}]}"#;

/// Where `judge.sh` keeps the rubric's answers, which are slow in a debug build.
pub static MEMO: LazyLock<String> = LazyLock::new(|| {
    let built = std::fs::metadata(env!("CARGO_BIN_EXE_firedrill"))
        .unwrap()
        .mtime();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rubric-answers-{built}"));
    std::fs::create_dir_all(&folder).unwrap();
    let _ = std::fs::File::create_new(folder.join("firedrill.yaml"))
        .and_then(|mut file| file.write_all(b"version: 1\n"));
    folder.display().to_string()
});

/// A project whose judge is `judge.sh`, with `more` of the guardrail's keys.
fn judged(more: &str) -> Project {
    Project::empty()
        .guardrails(&format!(
            "risk: {{ command: [sh, '{SCRIPTS}/judge.sh'], {more} }}"
        ))
        .env("MEMO", &*MEMO)
}

fn aspects_of<'a>(ids: &[&'a str]) -> Vec<&'a str> {
    let mut aspects: Vec<&str> = ids
        .iter()
        .map(|id| id.split(['.', '[']).nth(1).unwrap())
        .collect();
    aspects.dedup();
    aspects
}
