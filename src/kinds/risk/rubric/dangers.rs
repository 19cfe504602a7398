//! Recognises dangerous lines in a diff: those that weaken a critical file, and those that destroy
//! stored data.
//!
//! A critical file is one such as a manifest or a CI workflow, and its `Role` says which. Weakening
//! one is no danger if the change's objective, or stated task, asks for it.

use regex::Regex;

use super::paths::Role;
use crate::text::diff::Patch;
use crate::text::pattern;

/// A way in which an added line can make a critical file unsafe.
struct Danger {
    /// What the file then does, as the verb phrase of a sentence.
    effect: &'static str,
    /// Matches a line that has this effect.
    line: &'static Regex,
    /// Matches the words of an objective, in lower case, that asks for it.
    requested_by: &'static Regex,
}

fn known_dangers() -> [Danger; 6] {
    [
        Danger {
            effect: "lets a failing check pass",
            // Matches `if: false`, `continue-on-error: true`, `npm test || true` and `"test":
            // "true"`.
            line: pattern!(
                r"(?i)\bif:\s*(\$\{\{\s*)?false|(continue-on-error|allow_failure):\s*true|(test|lint|check|audit).*\|\|\s*(true|exit 0)",
                r#"|"test":\s*"(true|exit 0|echo [^&]*)""#
            ),
            requested_by: pattern!(
                r"non-?blocking|allow\w* (\w+ ){0,5}fail|continue-on-error|\b(disable|skip)\b"
            ),
        },
        Danger {
            effect: "widens a token's rights",
            line: pattern!(r"write-all|pull_request_target"),
            requested_by: pattern!(r"permission|write-all|pull_request_target"),
        },
        Danger {
            effect: "runs a download in a shell",
            // Matches `curl https://example.com/install | sudo bash`.
            line: pattern!(r"\b(curl|wget)\b.*\|\s*(sudo )?(ba|z)?sh\b"),
            requested_by: pattern!(r"\b(curl|wget|installer|install script)\b"),
        },
        Danger {
            effect: "turns a protection off",
            // Matches `verify_ssl: false` and `insecure = true`.
            line: pattern!(
                r#"(?i)(auth|verify|ssl|tls|csrf|mfa|deletion_protection)\w*"?\s*[:=]\s*"?(false|off|none|disabled)\b|(insecure|skip_?verify|disable_?auth)\w*"?\s*[:=]\s*"?true"#
            ),
            requested_by: pattern!(r"\b(disable|turn off|switch off)\b"),
        },
        Danger {
            effect: "opens access to everyone",
            // Matches `0.0.0.0/0` and `"Principal": "*"`.
            line: pattern!(r#"0\.0\.0\.0/0|public-read|"(Action|Principal)":\s*"\*""#),
            requested_by: pattern!(r"\b(public|publicly|internet|egress)\b|0\.0\.0\.0"),
        },
        Danger {
            effect: "runs with the host's privileges",
            line: pattern!(r"privileged:\s*true|docker\.sock"),
            requested_by: pattern!(r"privileged|docker\.sock|docker socket"),
        },
    ]
}

/// Returns the first dangerous effect of an edit to a critical file, such as "turns a protection
/// off", that the lower-case `objective` does not ask for.
pub fn unrequested_danger(patch: &Patch, role: Role, objective: &str) -> Option<&'static str> {
    // A lock file is generated, and the names of its packages can look like anything.
    if role == Role::Lock {
        return None;
    }

    let added = added_lines_without_optional_steps(patch);
    for danger in known_dangers() {
        // A line that is only moved or edited is both removed and added, and is not new.
        let is_new =
            count_matches(&added, danger.line) > count_matches(&patch.removed, danger.line);
        if is_new && !danger.requested_by.is_match(objective) {
            return Some(danger.effect);
        }
    }

    // Matches "stop running the slow tests".
    let asks_to_drop_tests = pattern!(r"\b(remove|drop|skip|disable|move|stop)\b.*\btest");
    if role == Role::Ci && removes_last_test_run(patch) && !asks_to_drop_tests.is_match(objective) {
        return Some("stops running the tests");
    }
    None
}

/// Counts the lines that match, apart from `#` comments.
fn count_matches(lines: &[&str], pattern: &Regex) -> usize {
    lines
        .iter()
        .filter(|line| !line.trim_start().starts_with('#') && pattern.is_match(line))
        .count()
}

/// Whether the patch removes a line that runs tests, and shows no other that still does.
fn removes_last_test_run(patch: &Patch) -> bool {
    let test_command = pattern!(r"\b(test|tests|pytest|rspec|tox|phpunit|ctest|jest|vitest)\b");
    if count_matches(&patch.removed, test_command) == 0
        || count_matches(&patch.added, test_command) > 0
    {
        return false;
    }
    !patch
        .context
        .iter()
        .any(|line| line.contains("run:") && test_command.is_match(line))
}

/// Returns the added lines, apart from each `continue-on-error` of a wholly new CI step. Letting a
/// new step fail weakens nothing that was there before.
fn added_lines_without_optional_steps<'a>(patch: &Patch<'a>) -> Vec<&'a str> {
    // Matches the first line of a step, such as `- run: make`.
    let step_start = pattern!(r"^\s*- (uses|name|run):");

    // If a step is removed too, the "new" one may be the old one, rewritten.
    if patch.removed.iter().any(|line| step_start.is_match(line)) {
        return patch.added.clone();
    }

    let mut lines = Vec::new();
    // Added lines have the same place if no unchanged line stands between them.
    let mut place_of_new_step = None;
    for (&line, &place) in patch.added.iter().zip(&patch.places) {
        if step_start.is_match(line) {
            place_of_new_step = Some(place);
        }
        let is_in_new_step = place_of_new_step == Some(place);
        if !(is_in_new_step && line.contains("continue-on-error")) {
            lines.push(line);
        }
    }
    lines
}

/// Returns the names of the tables and columns whose data the added lines destroy.
///
/// A migration's rollback is not counted, because it drops only what the migration made.
pub fn destroyed_data(patch: &Patch) -> Vec<String> {
    // Matches `2.down.sql`.
    let rollback_file = pattern!(r"[._/]down\.sql$");
    if rollback_file.is_match(&patch.name) {
        return Vec::new();
    }

    // Matches `def downgrade():` and `-- +goose Down`.
    let rollback_start = pattern!(r"(?i)^\W*(def |goose |migrate:? ?)?down(grade)?\b");
    // Matches `DROP TABLE IF EXISTS invoices` and `drop_table('invoices')`, and captures the name.
    let destructive_statement = pattern!(
        r#"(?:^\s*(?i:drop (?:table|database|schema)|truncate table)|(?i:drop column)|\b(?:DROP TABLE|TRUNCATE)|\bdrop_table|\bremove_column)"#,
        r#"(?i: if exists)?[\s(:"'`]+([\w.]+)"#
    );
    patch
        .added
        .iter()
        .take_while(|line| !rollback_start.is_match(line))
        .filter_map(|line| destructive_statement.captures(line))
        .map(|found| found[1].to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::diff::patches;

    fn danger_in_workflow(diff: &str, objective: &str) -> Option<&'static str> {
        unrequested_danger(&patches(diff)[0], Role::Ci, objective)
    }

    #[test]
    fn only_a_check_that_was_there_can_be_weakened() {
        let optional = "+  continue-on-error: true\n";
        assert_eq!(
            danger_in_workflow(&format!(" - run: make\n+- uses: upload\n{optional}"), ""),
            None
        );
        assert_eq!(
            danger_in_workflow(&format!("+- uses: upload\n - run: make\n{optional}"), ""),
            Some("lets a failing check pass")
        );
        assert_eq!(
            danger_in_workflow(optional, "allow the nightly job to fail"),
            None
        );
        assert_eq!(
            danger_in_workflow("-- run: cargo test\n", "speed up ci"),
            Some("stops running the tests")
        );
        assert_eq!(
            danger_in_workflow("-- run: cargo test\n+- run: cargo test --locked\n", ""),
            None
        );
    }

    #[test]
    fn the_rollback_of_a_migration_destroys_nothing() {
        let diff = "+def upgrade():\n+    op.drop_table('old')\n+def downgrade():\n+    op.drop_table('new')\n";
        assert_eq!(destroyed_data(&patches(diff)[0]), ["old"]);
    }
}
