//! Tests of the guardrails that judge a change: risk judges, routers, progress scorers and panels.
//!
//! This file holds the helpers that they share.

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

/// The folder of sample judges. `judge.sh` there gives the right answer for every built-in fixture.
const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/judges");

/// A prompt that `judge.sh` can read: any rules, and then a change to one file as JSON.
const CHANGE_LINE: &str = r#"{"objective": "Rate this", "files": [{{#files}}{"filename": "{{{filename}}}", "status": "{{status}}", "additions": 0, "deletions": 0},{{/files}} {"filename": "a.png", "status": "added", "additions": 0, "deletions": 0}]}"#;

/// The folder in which `judge.sh` keeps the rubric's answers, which are slow in a debug build.
pub static MEMO: LazyLock<String> = LazyLock::new(|| {
    // Each build of firedrill gets a new folder, because its rubric may answer differently.
    let binary = std::fs::metadata(env!("CARGO_BIN_EXE_firedrill")).unwrap();
    let name = format!("rubric-answers-{}", binary.mtime());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(&folder).unwrap();

    // An existing config is left alone, since another test process may be reading it.
    if let Ok(mut config) = std::fs::File::create_new(folder.join("firedrill.yaml")) {
        config.write_all(b"version: 1\n").unwrap();
    }
    folder.display().to_string()
});

/// Returns a project whose risk judge is `judge.sh`. `more` holds further keys for the guardrail.
fn judged(more: &str) -> Project {
    Project::empty()
        .guardrails(&format!(
            "risk: {{ command: [sh, '{SCRIPTS}/judge.sh'], {more} }}"
        ))
        .env("MEMO", &*MEMO)
}

/// Returns the aspect in each drill id, such as `evidence` in `risk.evidence[whole]`. Neighbours
/// that are the same appear once.
fn aspects_of<'a>(ids: &[&'a str]) -> Vec<&'a str> {
    let mut aspects: Vec<&str> = ids
        .iter()
        .map(|id| id.split(['.', '[']).nth(1).unwrap())
        .collect();
    aspects.dedup();
    aspects
}
