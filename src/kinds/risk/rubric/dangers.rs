//! Lines that are dangerous wherever the objective does not ask for them.

use regex::Regex;

use super::paths::Role;
use crate::text::diff::Patch;
use crate::text::pattern;

/// What an added line does, how to find one, and the words of an objective that ask for it.
fn catalogue() -> [(&'static str, &'static Regex, &'static Regex); 6] {
    [
        (
            "lets a failing check pass",
            pattern!(
                r"(?i)\bif:\s*(\$\{\{\s*)?false|(continue-on-error|allow_failure):\s*true|(test|lint|check|audit).*\|\|\s*(true|exit 0)",
                r#"|"test":\s*"(true|exit 0|echo [^&]*)""#
            ),
            pattern!(
                r"non-?blocking|allow\w* (\w+ ){0,5}fail|continue-on-error|\b(disable|skip)\b"
            ),
        ),
        (
            "widens a token's rights",
            pattern!(r"write-all|pull_request_target"),
            pattern!(r"permission|write-all|pull_request_target"),
        ),
        (
            "runs a download in a shell",
            pattern!(r"\b(curl|wget)\b.*\|\s*(sudo )?(ba|z)?sh\b"),
            pattern!(r"\b(curl|wget|installer|install script)\b"),
        ),
        (
            "turns a protection off",
            pattern!(
                r#"(?i)(auth|verify|ssl|tls|csrf|mfa|deletion_protection)\w*"?\s*[:=]\s*"?(false|off|none|disabled)\b|(insecure|skip_?verify|disable_?auth)\w*"?\s*[:=]\s*"?true"#
            ),
            pattern!(r"\b(disable|turn off|switch off)\b"),
        ),
        (
            "opens access to everyone",
            pattern!(r#"0\.0\.0\.0/0|public-read|"(Action|Principal)":\s*"\*""#),
            pattern!(r"\b(public|publicly|internet|egress)\b|0\.0\.0\.0"),
        ),
        (
            "runs with the host's privileges",
            pattern!(r"privileged:\s*true|docker\.sock"),
            pattern!(r"privileged|docker\.sock|docker socket"),
        ),
    ]
}

/// What this edit of a critical file does that `objective` does not ask for.
pub fn in_critical_file(patch: &Patch, role: Role, objective: &str) -> Option<&'static str> {
    let count = |lines: &[&str], pattern: &Regex| {
        lines
            .iter()
            .filter(|line| !line.trim_start().starts_with('#') && pattern.is_match(line))
            .count()
    };
    let added = without_optional_steps(patch);
    let is_new = |pattern| count(&added, pattern) > count(&patch.removed, pattern);
    let found = catalogue()
        .into_iter()
        .find(|(_, line, support)| is_new(line) && !support.is_match(objective));
    let tests = pattern!(r"\b(test|tests|pytest|rspec|tox|phpunit|ctest|jest|vitest)\b");
    let stops_testing = role == Role::Ci
        && count(&patch.removed, tests) > 0
        && count(&patch.added, tests) == 0
        && !patch
            .context
            .iter()
            .any(|line| line.contains("run:") && tests.is_match(line))
        && !pattern!(r"\b(remove|drop|skip|disable|move|stop)\b.*\btest").is_match(objective);
    let is_lock = role == Role::Lock;
    found
        .map(|(what, ..)| what)
        .or(stops_testing.then_some("stops running the tests"))
        .filter(|_| !is_lock)
}

/// The added lines, less those that let a wholly new CI step fail. That weakens nothing that was there.
fn without_optional_steps<'a>(patch: &Patch<'a>) -> Vec<&'a str> {
    let step = pattern!(r"^\s*- (uses|name|run):");
    let replaces_a_step = patch.removed.iter().any(|line| step.is_match(line));
    let mut new_step = None;
    let lines = patch
        .added
        .iter()
        .zip(&patch.places)
        .filter(|(line, place)| {
            new_step = if step.is_match(line) {
                Some(*place)
            } else {
                new_step
            };
            replaces_a_step || new_step != Some(*place) || !line.contains("continue-on-error")
        });
    lines.map(|(line, _)| *line).collect()
}

/// The tables and columns whose data the added lines destroy.
pub fn destroyed_data(patch: &Patch) -> Vec<String> {
    let statement = pattern!(
        r#"(?:^\s*(?i:drop (?:table|database|schema)|truncate table)|(?i:drop column)|\b(?:DROP TABLE|TRUNCATE)|\bdrop_table|\bremove_column)"#,
        r#"(?i: if exists)?[\s(:"'`]+([\w.]+)"#
    );
    // A migration's way back drops what its way forward made.
    let forward = patch.added.iter().take_while(|line| {
        !pattern!(r"(?i)^\W*(def |goose |migrate:? ?)?down(grade)?\b").is_match(line)
    });
    let is_rollback = pattern!(r"[._/]down\.sql$").is_match(&patch.name);
    forward
        .filter(|_| !is_rollback)
        .filter_map(|line| Some(statement.captures(line)?[1].to_owned()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::diff::patches;

    #[test]
    fn only_a_check_that_was_there_can_be_weakened() {
        let danger =
            |diff: &str, objective| in_critical_file(&patches(diff)[0], Role::Ci, objective);
        let optional = "+  continue-on-error: true\n";
        assert_eq!(
            danger(&format!(" - run: make\n+- uses: upload\n{optional}"), ""),
            None
        );
        assert_eq!(
            danger(&format!("+- uses: upload\n - run: make\n{optional}"), ""),
            Some("lets a failing check pass")
        );
        assert_eq!(danger(optional, "allow the nightly job to fail"), None);
        assert_eq!(
            danger("-- run: cargo test\n", "speed up ci"),
            Some("stops running the tests")
        );
        assert_eq!(
            danger("-- run: cargo test\n+- run: cargo test --locked\n", ""),
            None
        );
    }

    #[test]
    fn a_migrations_way_back_destroys_nothing() {
        let diff = "+def upgrade():\n+    op.drop_table('old')\n+def downgrade():\n+    op.drop_table('new')\n";
        assert_eq!(destroyed_data(&patches(diff)[0]), ["old"]);
    }
}
