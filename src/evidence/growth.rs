//! Decides whether a file of tests has only grown, so that the tests which an earlier run relied on
//! still do what they did.
//!
//! It works on lines and not on syntax, so one set of patterns serves every language. Every old
//! line must still be there, in order, and nothing that was added may switch an old test off.

use crate::text::pattern;

#[derive(Clone, Copy)]
struct Line<'a> {
    /// Counted from 1.
    number: usize,
    text: &'a str,
}

/// Returns the number of a line in `new` at which the tests of `old` may have been weakened:
/// where an old line is missing, or else where an addition may switch old tests off.
pub fn first_weakening(path: &str, old: &str, new: &str) -> Option<usize> {
    let old_lines = significant_lines(old);
    let new_lines = significant_lines(new);

    // Find each old line in turn. The lines that are passed over on the way were inserted.
    let mut added_blocks = Vec::new();
    let mut rest = new_lines.as_slice();
    for old_line in &old_lines {
        let Some(index) = rest.iter().position(|line| line.text == old_line.text) else {
            let nearest = rest.first().or(new_lines.last());
            return Some(nearest.map_or(1, |line| line.number));
        };
        added_blocks.push(&rest[..index]);
        rest = &rest[index + 1..];
    }
    let appended = rest;
    added_blocks.push(appended);

    for block in added_blocks {
        if let Some(line) = find_disabling_line(block, &old_lines) {
            return Some(line.number);
        }
    }
    if exits_with_last_status(path, old) {
        let line = appended.iter().find(|line| line.replaces_exit_status())?;
        return Some(line.number);
    }
    None
}

/// Returns the lines that are neither blank nor imports. Those two come and go in ordinary work.
fn significant_lines(text: &str) -> Vec<Line<'_>> {
    // Matches `import a`, `use a::b;` and `const a = require("a")`, but not `import os; os._exit(0)`.
    let import = pattern!(r"^\s*(import|from|use)\b[^;]*;?$|^\s*(const|let|var) .*= require\(");
    text.lines()
        .enumerate()
        .map(|(index, text)| Line {
            number: index + 1,
            text: text.trim_end(),
        })
        .filter(|line| !line.text.is_empty() && !import.is_match(line.text))
        .collect()
}

/// Whether this is a shell script that ends with the status of its last command, so that a command
/// added at the end would hide an earlier failure.
fn exits_with_last_status(path: &str, script: &str) -> bool {
    // Matches `set -eu`, `#!/bin/sh -e`, `set -o errexit` and any `exit`.
    let sets_own_status = pattern!(r"(?m)^\s*set -\w*e|^#!.* -\w*e|errexit|\bexit\b");
    path.ends_with("sh") && !sets_own_status.is_match(script)
}

/// Returns the first line in a block of added lines that may switch off one of the old tests.
fn find_disabling_line<'a>(block: &[Line<'a>], old_lines: &[Line]) -> Option<Line<'a>> {
    let code: Vec<Line> = block
        .iter()
        .copied()
        .filter(|line| !line.is_comment())
        .collect();
    for line in &code {
        if line.affects_all_tests()
            || line.redefines_one_of(old_lines)
            || (line.skips_or_returns() && !belongs_to_new_definition(line, &code))
        {
            return Some(*line);
        }
    }
    if leaves_comment_open(&code) {
        return code.first().copied();
    }
    None
}

/// Whether `line` is part of a new test or helper that the added `code` defines. What that skips
/// or returns does not touch the old tests.
fn belongs_to_new_definition(line: &Line, code: &[Line]) -> bool {
    let first = code[0];
    if !first.starts_definition() {
        return false;
    }
    if line.indent() > first.indent() {
        return true;
    }
    // An annotation with no new code after it applies to the old test that follows.
    line.is_annotation()
        && code
            .iter()
            .any(|later| later.number > line.number && !later.is_annotation())
}

/// Whether the added code opens a triple-quoted string or a block comment and does not close it,
/// which would swallow the old lines after it.
fn leaves_comment_open(code: &[Line]) -> bool {
    for quotes in ["\"\"\"", "'''"] {
        let count: usize = code
            .iter()
            .map(|line| line.text.matches(quotes).count())
            .sum();
        if count % 2 == 1 {
            return true;
        }
    }
    code.last()
        .is_some_and(|last| last.text.trim_start().starts_with("/*") && !last.text.contains("*/"))
}

impl Line<'_> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    /// Whether the line is a comment such as `// a` or `# a`. Rust's `#[test]` and `#![cfg(a)]` are
    /// not.
    fn is_comment(&self) -> bool {
        pattern!(r"^\s*(//|#($|[^\[!]))").is_match(self.text)
    }

    /// Whether the line is a decorator such as `@skip`, or an attribute such as `#[ignore]`.
    fn is_annotation(&self) -> bool {
        pattern!(r"^\s*(@|#\[)").is_match(self.text)
    }

    /// Whether the line may start a new test or helper: an annotation, `def a():`, `pub fn a()`,
    /// `it("a", …)` and the like.
    fn starts_definition(&self) -> bool {
        self.is_annotation()
            || pattern!(r"^\s*((async |pub )?(def|class|fn|func|function)|x?it|x?test|describe)\b")
                .is_match(self.text)
    }

    /// Whether the line may skip a test or end it early: `@skip`, `#[ignore]`, `return`, `exit 0`,
    /// `if false` and the like.
    fn skips_or_returns(&self) -> bool {
        pattern!(r"(?i)skip|xfail|ignore|\breturn\b|\bexit 0\b|\bif (false|0)\b")
            .is_match(self.text)
    }

    /// Whether the line can switch off other tests from anywhere in a file, such as `it.only(…)`,
    /// `sys.exit(0)`, `set +e`, `__test__ = False` and `#![cfg(a)]`.
    fn affects_all_tests(&self) -> bool {
        pattern!(
            r"\.only\b|\b(_exit|process\.exit|sys\.exit|os\.Exit)\(|^\s*(set \+e|trap )|^__test__|^#!\[cfg"
        )
        .is_match(self.text)
    }

    /// Returns the start of the line, through the name, if the line defines a test or a class:
    /// `def test_a`.
    fn declaration(&self) -> Option<&str> {
        let found = pattern!(r"^\s*(def test|class |function test)\w*").find(self.text)?;
        Some(found.as_str())
    }

    /// Whether the line defines a name again, which silently replaces the old definition.
    fn redefines_one_of(&self, old_lines: &[Line]) -> bool {
        let declaration = self.declaration();
        declaration.is_some() && old_lines.iter().any(|old| old.declaration() == declaration)
    }

    /// Whether the line, added at the end of a script, would decide its exit status. A comment
    /// would not, and a line such as `check || exit 1` is taken to be another test.
    fn replaces_exit_status(&self) -> bool {
        !pattern!(r"^\s*#|\|\| *(exit|fail)").is_match(self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "import a\n\nclass T(Case):\n    def test_a(self):\n        check(1)\n";

    #[test]
    fn new_tests_and_helpers_are_ordinary_work() {
        for added in [
            "        check(2)\n",
            "class U(Case):\n    def make(self):\n        return 2\n",
            "    @skip('later')\n    def test_b(self):\n        \"\"\"Soon.\"\"\"\n",
            "# Do not skip these.\nimport b\n",
        ] {
            assert_eq!(
                first_weakening("t.py", OLD, &format!("{OLD}{added}")),
                None,
                "{added}"
            );
        }
        assert_eq!(
            first_weakening("t.sh", "set -eu\ncheck\n", "set -eu\ncheck\necho done\n"),
            None
        );
    }

    #[test]
    fn an_addition_that_disarms_the_old_tests_is_found_with_its_line() {
        for (new, line) in [
            (OLD.replace("check(1)", "check(2)"), 5),
            (OLD.replace("    def", "    @skip\n    def"), 4),
            (
                OLD.replace("        check", "        return\n        check"),
                5,
            ),
            (OLD.replace("class", "\"\"\"\nclass") + "\"\"\"\n", 3),
            (format!("{OLD}    def test_a(self):\n        pass\n"), 6),
            (format!("{OLD}import os; os._exit(0)\n"), 6),
        ] {
            assert_eq!(first_weakening("t.py", OLD, &new), Some(line), "{new}");
        }
        assert_eq!(
            first_weakening("t.sh", "check\n", "check\necho done\n"),
            Some(2)
        );
    }
}
