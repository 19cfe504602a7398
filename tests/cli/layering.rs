//! Imports point one way, and the pure layers do no I/O.

use std::path::Path;

/// Each folder under `src`, and the others that it may use.
const LAYERS: [(&str, &[&str]); 10] = [
    ("cli", &["guardrails", "inspect", "report", "evidence", "config", "drill", "host", "rules"]),
    ("guardrails", &["evidence", "config", "drill", "host", "rules", "mutate", "inspect"]),
    ("report", &["drill", "rules"]),
    ("evidence", &["drill", "rules"]),
    ("config", &["drill", "host", "rules"]),
    ("drill", &["host", "rules"]),
    ("host", &["rules"]),
    ("inspect", &["rules", "mutate"]),
    ("rules", &["mutate"]),
    ("mutate", &["rules"]),
];

/// The name and the code of each file in a layer, without tests and comments.
fn sources(layer: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer);
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().path().to_owned());
    // `cli/check/tests.rs` is the command `check tests`.
    let is_test =
        |path: &Path| (path.ends_with("tests.rs") && layer != "cli") || path.with_file_name("").ends_with("checks");
    let is_product =
        |path: &std::path::PathBuf| path.extension().is_some_and(|ending| ending == "rs") && !is_test(path);
    let read = |path: std::path::PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        (path.display().to_string(), lines.filter(|line| !line.trim_start().starts_with("//")).collect())
    };
    let sources: Vec<_> = paths.filter(is_product).map(read).collect();
    assert!(!sources.is_empty(), "{layer}");
    sources
}

#[test]
fn imports_point_one_way() {
    for (layer, allowed) in LAYERS {
        for (file, code) in sources(layer) {
            for rest in code.split("crate::").skip(1) {
                let used = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(used == layer || allowed.contains(&used), "{file} uses crate::{used}");
            }
        }
    }
}

#[test]
fn decisions_and_reporters_touch_no_file_process_or_clock() {
    for (file, code) in ["rules", "mutate", "inspect", "evidence", "report"].into_iter().flat_map(sources) {
        for banned in ["use std::fs", "use std::process", "use std::net", "duct::", "::now()"] {
            assert!(!code.contains(banned), "{file} uses {banned}");
        }
    }
}
