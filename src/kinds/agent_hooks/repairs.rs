//! Mechanical edits that may fix an agent's settings or a hook's script.
//!
//! These are only candidates: `--fix` tries each on a copy and keeps those that help. A function
//! whose edit does not apply returns an empty repair.

use regex::{Captures, Regex};
use serde_json::Value;

use super::guards::ProjectHook;
use crate::agents::answer::{Answer, Cause};
use crate::agents::hook::Hook;
use crate::drill::Location;
use crate::drill::repair::{Change, Repair};
use crate::host::ending::Crash;
use crate::text::pattern;

/// The replacement for a match of [`exit_one_pattern`].
const EXIT_TWO: &str = "${1}2";

/// Matches `exit 1`, `sys.exit(1)`, `SystemExit(1)` and `exitCode = 1`. Group 1 is all but the digit.
fn exit_one_pattern() -> &'static Regex {
    pattern!(r"(\bexit |\bexit\(|\bSystemExit\(|\bexitCode = )1\b")
}

/// Returns the repairs to try, the likeliest first, for a hook that went wrong with this answer.
/// `crash` says how the hook's process died, if it did.
pub fn for_hook_error(hook: ProjectHook, answer: &Answer, crash: Option<Crash>) -> Vec<Repair> {
    match answer {
        Answer::Ignored { cause, .. } => match cause {
            Cause::WrongCode => vec![exit_with_two(hook)],
            Cause::NotExecutable => vec![make_executable(hook), quote_variables(hook.config)],
            Cause::Crashed => vec![quote_variables(hook.config)],
            _ => Vec::new(),
        },
        Answer::FailsClosed(_) if crash == Some(Crash::NotExecutable) => {
            vec![make_executable(hook)]
        }
        // An interpreter that cannot find its script may exit 2, which the agent takes for a refusal.
        Answer::FailsClosed(_) | Answer::Denies(_) => vec![quote_variables(hook.config)],
        _ => Vec::new(),
    }
}

/// Returns the repair that replaces a whole string on one line of a settings file.
pub fn replace_string(location: &Location, from: &str, to: &str) -> Repair {
    let change = Change::replacing(Some(location.line), &quoted(from), &quoted(to));
    vec![change.in_file(&location.file)]
}

/// Returns the repair that replaces the hook's matcher, wherever its settings file has the same
/// one.
pub fn replace_matcher(hook: &Hook, matcher: &str) -> Repair {
    // Matches `"matcher": "bash"` in JSON, and `matcher = 'bash'` in TOML.
    let pattern = format!(
        r#"(matcher"?\s*[:=]\s*["']){}(["'])"#,
        regex::escape(&hook.matcher.text)
    );
    let change = Change::Replace {
        line: None,
        pattern,
        to: format!("${{1}}{matcher}${{2}}"),
    };
    vec![change.in_file(&hook.location.file)]
}

/// Returns the repair that puts double quotes around each unquoted variable in the hook's command
/// that holds a folder.
pub fn quote_variables(hook: &Hook) -> Repair {
    // Quoted text is matched too, so that it is skipped. Group 1 is an unquoted `$CLAUDE_PROJECT_DIR`,
    // `${CLAUDE_PLUGIN_ROOT}` or `$(git rev-parse --show-toplevel)`.
    let quoted_text_or_variable = pattern!(
        r#""(?:\\.|[^"\\])*"|'[^']*'|"#,
        r"(\$\{?[A-Z]+_(?:PROJECT_DIR|PLUGIN_ROOT)\b\}?|\$\(git rev-parse --show-toplevel\))"
    );
    let command =
        quoted_text_or_variable.replace_all(&hook.handler.written, |found: &Captures| match found
            .get(1)
        {
            Some(variable) => format!("\"{}\"", variable.as_str()),
            None => found[0].to_owned(),
        });
    replace_command(hook, &command)
}

/// Returns the repair that starts the first relative path in the hook's command with `variable`,
/// which holds the project's folder.
pub fn make_path_absolute(hook: &Hook, variable: &str) -> Repair {
    // Matches a word such as `./guard.sh` or `.claude/hooks/guard`. Group 2 is the path without `./`.
    let relative_path =
        pattern!(r"(^|\s)(?:\./)?([\w.-]+(?:/[\w.-]+)*\.\w+|[\w.-]+(?:/[\w.-]+)+)(\s|$)");
    let replacement = format!(r#"${{1}}"$${variable}"/${{2}}${{3}}"#);
    let command = relative_path.replace(&hook.handler.written, replacement);
    replace_command(hook, &command)
}

/// Returns the repair that changes `exit 1` to `exit 2` in the hook's script, or in its command if
/// it has no script. Each line of a script gets an edit of its own, so that `--fix` can keep only
/// those that matter.
pub fn exit_with_two(hook: ProjectHook) -> Repair {
    let (Some(path), Some(script)) = (hook.script_path(), hook.script()) else {
        let command = exit_one_pattern().replace_all(&hook.config.handler.written, EXIT_TWO);
        return replace_command(hook.config, &command);
    };
    let mut repair = Repair::new();
    for line in exit_one_lines(&script) {
        let change = Change::Replace {
            line: Some(line),
            pattern: exit_one_pattern().to_string(),
            to: EXIT_TWO.to_owned(),
        };
        repair.push(change.in_file(&path));
    }
    repair
}

/// Returns the numbers of the lines that exit with code 1, leaving out comments.
pub fn exit_one_lines(script: &str) -> Vec<usize> {
    script
        .lines()
        .zip(1..)
        .filter(|(line, _)| {
            !line.trim_start().starts_with('#') && exit_one_pattern().is_match(line)
        })
        .map(|(_, number)| number)
        .collect()
}

/// Returns the repair that makes the hook's script executable.
fn make_executable(hook: ProjectHook) -> Repair {
    match hook.script_path() {
        Some(script) => vec![Change::MakeExecutable.in_file(&script)],
        None => Repair::new(),
    }
}

/// Returns the repair that replaces the hook's command in its settings file.
fn replace_command(hook: &Hook, command: &str) -> Repair {
    let current = &hook.handler.written;
    if command == current {
        return Repair::new();
    }
    vec![Change::replacing(None, &quoted(current), &quoted(command)).in_file(&hook.location.file)]
}

/// Returns the text as a JSON string, which is also how TOML writes a basic string.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}
