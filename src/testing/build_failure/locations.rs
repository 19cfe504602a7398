//! Finds the files and lines that a compiler's errors point at.

use std::path::Path;

use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use regex::Regex;

use crate::testing::cargo_messages;
use crate::text::pattern;

/// Returns the file and line of each of rustc's errors in cargo's output. Warnings are left out.
///
/// It reads cargo's JSON messages as well as the text for people, which is what a user's own
/// command mostly prints.
pub fn rustc_errors(output: &str) -> Vec<(String, usize)> {
    let mut errors = Vec::new();
    for message in cargo_messages::parse(output) {
        if let Message::CompilerMessage(compiler) = message {
            errors.extend(error_location(&compiler.message));
        }
    }

    let colour_code = pattern!(r"\x1b\[[0-9;]*m");
    // Matches `error[E0308]: mismatched types` down to the line ` --> src/a.rs:12:5`.
    let rendered_error =
        pattern!(r"(?m)^error.*\n(?: .*\n)*? *--> (?<file>.+):(?<line>[0-9]+):[0-9]+$");
    errors.extend(locations(
        rendered_error,
        &colour_code.replace_all(output, ""),
    ));
    errors
}

/// Returns the file and line that a diagnostic points at, if it is an error.
fn error_location(diagnostic: &Diagnostic) -> Option<(String, usize)> {
    if diagnostic.level != DiagnosticLevel::Error {
        return None;
    }
    let mut span = diagnostic.spans.iter().find(|span| span.is_primary)?;
    // Only files outside the workspace have absolute paths. An error inside their macros belongs to the macro's caller.
    while Path::new(&span.file_name).is_absolute()
        && let Some(expansion) = &span.expansion
    {
        span = &expansion.span;
    }
    Some((span.file_name.clone(), span.line_start))
}

/// Returns the file and line of each error from the Go compiler or `go vet`.
pub fn go_errors(output: &str) -> Vec<(String, usize)> {
    // Matches `./a.go:4:2: ` and `vet: a.go:4:2: `.
    let error = pattern!(r"(?m)^(?:vet: )?(?:\./)?(?<file>\S.*?\.go):(?<line>[0-9]+):[0-9]+: ");
    locations(error, output)
}

/// Returns the file of each error from rustc or tsc.
pub fn error_files(output: &str) -> Vec<String> {
    // Matches `a.ts(3,7): error TS` and `a.ts:3:7 - error TS`.
    let tsc_error = pattern!(r"(?m)^([^ \n]+?)(?:\([0-9,]+\):|:[0-9]+:[0-9]+ -) error TS");
    let tsc_files = tsc_error
        .captures_iter(output)
        .map(|found| found[1].to_owned());
    let rustc_files = rustc_errors(output).into_iter().map(|(file, _)| file);
    rustc_files.chain(tsc_files).collect()
}

/// Returns the groups `file` and `line` of each match.
fn locations(error: &Regex, output: &str) -> Vec<(String, usize)> {
    error
        .captures_iter(output)
        .filter_map(|found| Some((found["file"].to_owned(), found["line"].parse().ok()?)))
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::cargo_messages::samples::{diagnostic, span};

    #[test]
    fn rustc_errors_are_located_and_warnings_are_not() {
        let output = "warning: unused\n --> src/a.rs:1:2\n\n\x1b[1merror[E0015]\x1b[0m: not const\n  --> src/b.rs:12:5\n\nerror: could not compile";
        assert_eq!(rustc_errors(output), [("src/b.rs".to_owned(), 12)]);
    }

    #[test]
    fn errors_in_cargos_json_are_located_in_the_projects_own_code() {
        let mut in_macro = span("/rustc/library/core/src/macros/mod.rs", 40);
        in_macro["expansion"] =
            json!({ "span": span("src/c.rs", 7), "macro_decl_name": "assert_eq!" });
        let output = [
            diagnostic("warning", &[span("src/a.rs", 1)]),
            diagnostic("error", &[span("src/b.rs", 12)]),
            "{\"reason\": cut off\n".to_owned(),
            diagnostic("error", &[in_macro]),
            diagnostic("error", &[]),
        ];
        assert_eq!(
            rustc_errors(&output.concat()),
            [("src/b.rs".to_owned(), 12), ("src/c.rs".to_owned(), 7)]
        );
    }
}
