//! Reads the JSON messages that cargo prints under `--message-format=json`.

use cargo_metadata::Message;

/// Returns cargo's messages in the output, skipping all that tests and other programs printed
/// between them.
pub fn parse(output: &str) -> impl Iterator<Item = Message> {
    // `Message::parse_stream` sets no limit on nesting, so a line that a test prints could overflow our stack.
    output
        .lines()
        .filter(|line| line.starts_with(r#"{"reason":"#))
        .filter_map(|line| serde_json::from_str(line).ok())
}

/// Builds messages in cargo's format.
#[cfg(test)]
pub mod samples {
    use serde_json::{Value, json};

    /// Returns the `target` object of a message, for a library or test with this name.
    fn target(kind: &str, name: &str) -> Value {
        json!({ "kind": [kind], "name": name, "src_path": "/w/a.rs" })
    }

    /// Returns the line that announces a test binary.
    pub fn test_binary(kind: &str, name: &str, executable: &str) -> String {
        let message = json!({
            "reason": "compiler-artifact",
            "package_id": "a",
            "target": target(kind, name),
            "profile": { "opt_level": "0", "debug_assertions": true, "overflow_checks": true, "test": true },
            "features": [],
            "filenames": [executable],
            "executable": executable,
            "fresh": false,
        });
        format!("{message}\n")
    }

    /// Returns a primary span.
    pub fn span(file: &str, line: usize) -> Value {
        json!({
            "file_name": file, "is_primary": true, "text": [],
            "byte_start": 0, "byte_end": 1,
            "line_start": line, "line_end": line,
            "column_start": 1, "column_end": 2,
        })
    }

    /// Returns the line for an error or warning from rustc.
    pub fn diagnostic(level: &str, spans: &[Value]) -> String {
        let message = json!({
            "reason": "compiler-message",
            "package_id": "a",
            "target": target("lib", "a"),
            "message": { "message": "no", "level": level, "spans": spans, "children": [] },
        });
        format!("{message}\n")
    }
}
